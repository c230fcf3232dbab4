"""One operation owns a session at a time, across processes. The claim dies with its process."""

from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from pi_lsp import state
from pi_lsp.errors import BusyError, SessionError
from pi_lsp.places import make_private_dir

if TYPE_CHECKING:
    from filelock import BaseFileLock


class Owner(msgspec.Struct):
    """Who holds a claim. `activity` is in words that follow "busy"."""

    activity: str
    place: str
    process: tuple[int, float]

    def __str__(self) -> str:
        return f"{self.activity} in {self.place}"


class Claim:
    """An operating-system lock on a session, with a note beside it that says who holds it."""

    def __init__(self, session_path: Path, place: str = "another window") -> None:
        self._folder = state.folder_of(session_path)
        self._note = self._folder / "owner.json"
        # What other processes should call this one.
        self._place = place
        self._lock: BaseFileLock | None = None

    def take(self, activity: str) -> None:
        """Raises BusyError if someone else holds it."""
        from filelock import FileLock, Timeout  # Slow to import, and only writers need it.

        from pi_lsp.processes import this_process

        lock = FileLock(self._folder / "claim.lock", mode=0o600, thread_local=False)
        try:
            make_private_dir(self._folder)
            lock.acquire(blocking=False)
        except Timeout:
            raise self.busy() from None
        except OSError as error:
            raise SessionError(f"Cannot lock the session through {self._folder}: {error.strerror}.") from None
        self._lock = lock
        state.save(self._note, Owner(activity, self._place, this_process()))

    def release(self) -> None:
        lock, self._lock = self._lock, None
        if lock:
            state.remove(self._note)
            lock.release()

    def other_owner(self) -> Owner | None:
        """Whoever else holds it now."""
        owner = None if self._lock else state.load(self._note, Owner)
        if owner is None:
            return None
        from pi_lsp.processes import is_alive

        return owner if is_alive(owner.process) else None

    def busy(self) -> BusyError:
        doing = self.other_owner() or "in another window"
        return BusyError(f"The session is busy {doing}. Wait for that to end, or stop it there.")
