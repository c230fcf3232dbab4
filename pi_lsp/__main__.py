"""The entry point. It imports only the front end that is asked for."""

import gc
import sys


def main() -> int:
    # Imports make many objects and no garbage, so collecting during them only slows the start.
    gc.disable()
    # httpx would import its own command line, and with it three libraries that take longer than the rest of it.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
    if sys.argv[1:2] in ([], ["--stdio"]):
        from pi_lsp.server.main import serve_stdio as run
    elif sys.argv[1:] == ["--pi-host"]:
        from pi_lsp.pi_host.main import serve_pi as run
    else:
        from pi_lsp.cli.main import run  # type: ignore[assignment]
    gc.freeze()
    # Decoding a session makes many more, so the usual 700 between collections is far too few.
    gc.set_threshold(50_000)
    gc.enable()
    status: int = run()
    gc.freeze()  # Nothing is left that needs collecting on the way out.
    return status


if __name__ == "__main__":
    sys.exit(main())
