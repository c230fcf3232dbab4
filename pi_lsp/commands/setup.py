"""Commands on the model, settings and trust."""

from typing import Literal, get_args

from pi_lsp.agent.project import Project
from pi_lsp.commands.registry import Arguments, Result, Text, command
from pi_lsp.commands.sessions import status_of
from pi_lsp.errors import SettingsError
from pi_lsp.places import agent_dir
from pi_lsp.session.notes import thinking_entry
from pi_lsp.views import doctor as views
from pi_lsp.views.wording import short_count

Level = Literal["off", "minimal", "low", "medium", "high", "xhigh", "max"]


class ChooseModel(Arguments):
    model: Text


class ChooseThinking(Arguments):
    level: Level


class Trust(Arguments):
    trusted: bool


@command("listModels")
async def list_models(project: Project, args: Arguments) -> Result:
    models = [
        {
            "model": model.ref,
            "description": f"{'~' * (model.window_source == 'guess')}{short_count(model.context_window)} window"
            + ", summaries only, through Pi" * (model.access == "pi"),
        }
        for model in await project.models.available()
    ]
    none = f"No model is set up. Set a key such as ANTHROPIC_API_KEY, or add a server to {agent_dir() / 'models.json'}."
    message = ", ".join(model["model"] for model in models[:20]) or " ".join(project.models.problems()) or none
    return {"models": models, "thinkingLevels": list(get_args(Level)), "message": message}


@command("setModel")
async def set_model(project: Project, args: ChooseModel) -> Result:
    agent = await project.agent()
    await agent.choose_model(args.model)
    return await status_of(agent, f"The model is now {args.model}.")


@command("setThinkingLevel")
async def set_thinking_level(project: Project, args: ChooseThinking) -> Result:
    agent = await project.agent()
    agent.note(thinking_entry(args.level))
    return await status_of(agent, f"The thinking level is now {args.level}.")


@command("projectSettings")
async def project_settings(project: Project, args: Arguments) -> Result:
    path = project.store.project_path
    if not path.exists():
        try:
            path.parent.mkdir(exist_ok=True)
            with path.open("x", encoding="utf-8") as file:
                file.write('{\n  "compaction": {}\n}\n')
        except OSError as error:
            raise SettingsError(f"Cannot create {path}: {error.strerror}.") from None
    return {"path": str(path), "message": f"The project's settings are in {path}."}


@command("trust")
async def trust(project: Project, args: Trust) -> Result:
    project.store.set_trust(args.trusted)
    project.frontend.emit("changed")
    return {
        "trusted": project.store.trusted,
        "message": f"{project.root} is {'' if args.trusted else 'not '}trusted.",
    }


@command("doctor")
async def doctor(project: Project, args: Arguments) -> Result:
    host = project.current_host()
    return await views.doctor(project, host, await host.situation(probe=True))
