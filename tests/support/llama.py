"""A real llama-server with a tiny chat model, which is built into .rigs on first need."""

import json
import os
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import pytest
from filelock import FileLock

from tests.support.places import RIGS, ROOT
from tests.support.standin import APIS, install_provider

RECIPES = ROOT.parent / "shared" / "rigs"
PROGRAMS = RIGS / "conda" / "bin"
SOURCE = "HuggingFaceTB/SmolLM2-135M-Instruct"
MODEL = RIGS / "llama" / "smollm2-q8.gguf"
LLAMA_APIS = ("openai-completions", "openai-responses", "anthropic-messages")
# So small a model cannot keep to a summary's form by itself. With these flags it chooses only the words.
SUMMARY_FORM = ["--grammar", r'root ::= "## Goal\n" line "\n\n## Next Steps\n1. " line' + "\nline ::= [A-Za-z ]{20,80}"]

# Taken at import, before a test's private home replaces it: the download needs the user's own set-up.
_USER_ENVIRONMENT = dict(os.environ)


@dataclass
class Llama:
    url: str
    window: int

    def install(self, agent_dir, api="openai-completions", **model_fields):
        """Declare llama/smol, with no key and no window, and make it the default."""
        model = {"id": "smol", "maxTokens": 128, **model_fields}
        provider = {"baseUrl": self.url + APIS[api].base, "api": api, "models": [model]}
        install_provider(agent_dir, "llama", provider, default=True)
        return self


@contextmanager
def llama_server(window=2048, slots=1, flags=()):
    """The first use downloads 270 MB, so give its test a long time-out."""
    if not RECIPES.is_dir():
        pytest.skip("../shared/rigs is absent")
    _build_model()
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [PROGRAMS / "llama-server", "-m", MODEL, "--host", "127.0.0.1", "--port", port, "--offline"]
    command += ["-c", window * slots, "-np", slots, "--temp", 0, "--threads", 1]
    command += ["--jinja", "--chat-template-file", RECIPES / "tools.jinja", *flags]
    with tempfile.TemporaryDirectory() as home, Path(home, "log").open("wb") as log:
        server = subprocess.Popen([*map(str, command)], env={"HOME": home}, stdout=log, stderr=log)
        try:
            llama = Llama(f"http://127.0.0.1:{port}", window)
            while not _is_ready(llama.url):
                assert server.poll() is None, Path(log.name).read_text(errors="replace")
                time.sleep(0.1)
            yield llama
        finally:
            server.kill()
            server.wait()


def _is_ready(url):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with suppress(OSError), direct.open(f"{url}/health", timeout=5) as response:
        return json.load(response)["status"] == "ok"
    return False


def _build_model():
    def run(*command):
        subprocess.run([*map(str, command)], env=_USER_ENVIRONMENT, check=True)

    MODEL.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(MODEL.with_suffix(".lock")), tempfile.TemporaryDirectory(dir=MODEL.parent) as work:
        if MODEL.exists():
            return
        source, full, small = (Path(work, name) for name in ("smollm2", "f16.gguf", "q8.gguf"))
        files = ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors")
        run(Path(sys.executable).with_name("hf"), "download", SOURCE, *files, "--local-dir", source)
        run(sys.executable, RECIPES / "smol2gguf.py", source, full)
        run(PROGRAMS / "llama-quantize", full, small, "Q8_0")
        small.replace(MODEL)
