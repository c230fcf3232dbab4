"""One operation owns a session at a time, across processes. The claim dies with its process."""

from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from pi_lsp import state
from pi_lsp.errors import BusyError, SessionError
from pi_lsp.places import make_private_dir

if TYPE_CHECKING:
    from filelock import BaseFileLock

# The place of a Pi that has our extension. It holds its session in memory, so it must be the only writer.
PI = "Pi"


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

    @property
    def is_held(self) -> bool:
        return self._lock is not None

    def announce_pi(self, *, following: bool) -> None:
        """Tell other windows whether this process keeps a Pi up with what they write."""
        from pi_lsp.processes import this_process

        if following:
            state.save(self._folder / "pi.json", Owner("following", PI, this_process()))
        else:
            state.remove(self._folder / "pi.json")

    def is_followed_by_pi(self) -> bool:
        return _living(state.load(self._folder / "pi.json", Owner)) is not None

    def require_no_pi(self) -> None:
        """Raise BusyError while Pi is at work on the session, since it would write past anything of ours."""
        if (owner := self.other_owner()) and owner.place == PI:
            raise self.busy()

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
        return None if self._lock else _living(state.load(self._note, Owner))

    def busy(self) -> BusyError:
        doing = self.other_owner() or "in another window"
        return BusyError(f"The session is busy {doing}. Wait for that to end, or stop it there.")


def _living(owner: Owner | None) -> Owner | None:
    if owner is None:
        return None
    from pi_lsp.processes import is_alive

    return owner if is_alive(owner.process) else None
