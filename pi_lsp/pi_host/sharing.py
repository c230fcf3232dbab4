"""Taking turns with an editor that has the same session open."""

import asyncio
from contextlib import suppress
from typing import Any

from pi_lsp.errors import BusyError, SessionError
from pi_lsp.pi_host.session import PiSession
from pi_lsp.pi_host.wire import Call

_RETRY_SECONDS = 0.05


def try_to_claim(session: PiSession, activity: str) -> bool:
    """False if another window has it. A folder that cannot be locked must not stop Pi."""
    try:
        with suppress(SessionError):
            if session.claim and not session.claim.is_held:
                session.claim.take(activity)
    except BusyError:
        return False
    return True


async def wait_for_turn(session: PiSession, call: Call) -> dict[str, Any]:
    """Claim the session for a prompt, once no other window has it."""
    while not try_to_claim(session, "running"):
        owner = session.claim and session.claim.other_owner()
        session.frontend.progress(f"Your prompt waits: the session is busy {owner or 'in another window'}")
        await asyncio.sleep(_RETRY_SECONDS)
    await session.follow(call.place)
    return {"newIds": session.new_entry_ids()}


async def look_outside(session: PiSession, call: Call) -> dict[str, Any]:
    """For an idle Pi: what has been written, or who is still at it."""
    session.release()
    owner = session.claim and session.claim.other_owner()
    return {"elsewhere": str(owner)} if owner else {"newIds": session.new_entry_ids()}
