"""Another program at work on a session: real Pi in a long turn, or a process that holds the claim."""

import itertools
import subprocess
import sys
import threading
from contextlib import contextmanager

from tests.support.pi import Pi
from tests.support.standin import Say

_HOLD = """
import sys
from pathlib import Path
from pi_lsp.session.claim import Claim
claim = Claim(Path(sys.argv[1]), "Pi")
claim.take("running")
sys.stdin.read()
"""


@contextmanager
def pi_reading(project, path, model, steps):
    """Pi reads `stepN.txt` for each N, and then says "All read.". Yields a function that lets it make more replies."""
    allowed, numbers = threading.Semaphore(0), itertools.count()

    def respond(request):
        allowed.acquire(timeout=120)
        if (n := next(numbers)) >= steps:
            return "All read."
        (project / f"step{n}.txt").write_text("text\n")
        return Say(f"Now for number {n}.", [("read", {"path": f"step{n}.txt"})])

    model.respond = respond
    with Pi(project, "--session", str(path), "--model", "standin/m") as pi:
        # Pi stalls if nobody reads its events.
        run = threading.Thread(target=pi.prompt, args=["Read every file"])
        run.start()
        try:
            yield allowed.release
        finally:
            allowed.release(steps + 1)
            run.join()


@contextmanager
def claimed_by_pi(path):
    with subprocess.Popen([sys.executable, "-c", _HOLD, path], stdin=subprocess.PIPE):
        yield
