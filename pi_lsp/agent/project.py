"""A workspace folder: its settings, its sessions, and the one that is open."""

import asyncio
from itertools import chain
from pathlib import Path

from pi_lsp.agent.agent import Agent
from pi_lsp.agent.choice import untrusted_source
from pi_lsp.agent.last_session import remember, session_to_resume
from pi_lsp.agent.outbox import Outbox
from pi_lsp.engine.carrying import edits_to_carry
from pi_lsp.errors import UsageError
from pi_lsp.frontend import Frontend
from pi_lsp.hooks.loader import Hooks
from pi_lsp.mcp_servers.servers import Servers
from pi_lsp.models.client import Models
from pi_lsp.places import agent_dir
from pi_lsp.resources.library import Library
from pi_lsp.search.index import PathIndex
from pi_lsp.session.branch import Branch
from pi_lsp.session.choices import CARRIED, model_entry, model_of
from pi_lsp.session.claim import Claim
from pi_lsp.session.folders import (
    Listed,
    delete_session,
    fork_session,
    latest_session,
    list_sessions,
    session_folder,
)
from pi_lsp.session.store import Session
from pi_lsp.settings.store import SettingsStore
from pi_lsp.view.archive import Archive
from pi_lsp.view.view import View


class Project:
    """Opens, switches and closes the sessions of one folder."""

    def __init__(self, root: Path, frontend: Frontend, *, restricted: bool = False, resumes: bool = False) -> None:
        """An editor `resumes`: it comes back to the session that it had open, and to what was interrupted there."""
        self._resumes = resumes
        self.store = SettingsStore(root, restricted=restricted)
        self.root = self.store.project
        self.frontend = frontend
        self.models = Models(
            agent_dir(), lambda: self.store.current().http_proxy, frontend.changed if resumes else None
        )
        self.hooks = Hooks(self.store, lambda text: frontend.tell("error", text))
        self.library = Library(self.store)
        self.servers = Servers(self.store, frontend, self.models.keys)
        self.paths = PathIndex(self.root)
        self.outbox = Outbox(self.root)
        self.open_agent: Agent | None = None
        self._switching = asyncio.Lock()

    @property
    def folder(self) -> Path:
        return session_folder(self.root, self.store.current().session_dir)

    async def sessions(self) -> list[Listed]:
        return await asyncio.to_thread(list_sessions, self.folder, self.root)

    async def agent(self, *, fresh: bool = False) -> Agent:
        """The open session. With none, the last one used, or a blank one if `fresh` or there is none."""
        agent = self.open_agent
        if agent is None or not (fresh or agent.session.exists or agent.operations.activity):
            async with self._switching:
                if self.open_agent is agent:
                    latest = None if fresh else await asyncio.to_thread(self._usual_session)
                    if latest or agent is None:
                        await self._adopt(await asyncio.to_thread(Session.open, latest) if latest else self._blank())
        assert self.open_agent is not None
        return self.open_agent

    async def open(self, path: Path | None, *, foreign: bool = False) -> Agent:
        """Open a session, by default the most recent. A `foreign` one does not choose its model."""
        async with self._switching:
            self._require_idle()
            path = self.root / path.expanduser() if path else latest_session(self.folder, self.root)
            if path is None:
                raise UsageError(f"There is no session in {self.folder}. Send a prompt to start one.")
            return await self._adopt(await asyncio.to_thread(Session.open, path), foreign=foreign)

    async def new(self) -> Agent:
        async with self._switching:
            self._require_idle()
            agent = await self._adopt(self._blank())
            agent.writer.append()
            return agent

    async def fork(self, origin: Agent, branch: Branch) -> Agent:
        """Open a copy of one branch of a session. It keeps the model that the session has now."""
        async with self._switching:
            self._require_idle()
            log, positions = branch.log, Archive(branch).with_ancestors()
            source = untrusted_source(log, self.store)
            session = await asyncio.to_thread(fork_session, log, positions, self.folder, self.root, source)
            if (model := model_of(origin.session.branch)) and model != model_of(session.branch):
                session.append(model_entry(*model) | {CARRIED: True})
            if carried := edits_to_carry(origin.reader.last_view, View(session.branch)):
                session.append(*chain(*carried))
            fork = await self._adopt(session)
            origin.choice.pass_to(fork.choice)
            return fork

    async def delete(self, path: Path) -> None:
        path = (self.root / path.expanduser()).resolve()
        async with self._switching:
            if (claim := Claim(path)).other_owner():
                raise claim.busy()
            if self.open_agent and self.open_agent.session.path == path:
                self._require_idle()
                await self._release()
            await asyncio.to_thread(delete_session, path)
        self.frontend.changed()

    async def close(self) -> None:
        if self._resumes and self.open_agent:
            remember(self.root, self.open_agent.session.path, closing=True)
        await self._release()
        self.paths.close()
        await self.servers.stop()
        await self.models.aclose()

    def notices(self) -> list[str]:
        """What the user should know about the configuration."""
        notices = self.store.problems() + self.models.problems() + self.servers.problems()
        if unloaded := self.library.current().problems:
            notices.append(
                unloaded[0] + (f" The doctor command lists {len(unloaded) - 1} more." if unloaded[1:] else "")
            )
        if self.store.trust_decision is None and (waiting := self.store.awaiting_trust()):
            more = f" (and {len(waiting) - 1} more)" if len(waiting) > 1 else ""
            notices.append(f"Ignoring this project's {waiting[0]}{more} until you run the trust command.")
        return notices

    def current_agent(self) -> Agent:
        """The open session, or a blank one. It opens no file, so a broken one cannot get in the way."""
        return self.open_agent or self._agent_for(self._blank())

    def _agent_for(self, session: Session, *, foreign: bool = False) -> Agent:
        return Agent(
            session, self.store, self.models, self.hooks, self.library, self.servers, self.frontend, foreign=foreign
        )

    def _usual_session(self) -> Path | None:
        latest = latest_session(self.folder, self.root)
        return session_to_resume(self.root, latest) if self._resumes else latest

    def _blank(self) -> Session:
        return Session.blank(self.folder, self.root)

    def _require_idle(self) -> None:
        if self.open_agent:
            self.open_agent.operations.require_idle()

    async def _adopt(self, session: Session, *, foreign: bool = False) -> Agent:
        self._require_idle()
        agent = self._agent_for(session, foreign=foreign)
        previous, self.open_agent = self.open_agent, agent
        if previous:
            await previous.close()
        if self._resumes:
            remember(self.root, session.path)
            agent.recover()
        if problems := session.log.problems:
            self.frontend.tell("warning", " ".join(problems[:3]))
        self.frontend.changed()
        return agent

    async def _release(self) -> None:
        agent, self.open_agent = self.open_agent, None
        if agent:
            await agent.close()
