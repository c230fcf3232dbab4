"""What Pi's own library says of models, read apart from the way that we read it."""

import json
import subprocess
from pathlib import Path

from tests.support.places import NODE, PI_PACKAGE


def pis_models():
    return _ask("models")


def pis_bodies(jobs):
    """The request body that Pi builds for each (model, thinking level)."""
    return _ask("bodies", [{"model": model, "reasoning": None if level == "off" else level} for model, level in jobs])


def _ask(job, given=None):
    command = [NODE, Path(__file__).with_name("pi_models.mjs"), PI_PACKAGE.with_name("pi-ai"), job]
    return json.loads(subprocess.check_output(command, input=json.dumps(given).encode()))
