"""Commands on the model, settings and trust."""

from typing import Literal, get_args

from pi_lsp.agent.project import Project
from pi_lsp.commands.registry import Arguments, Text, command
from pi_lsp.display.doctor import Diagnosis, doctor
from pi_lsp.display.shape import Shape, WithMessage
from pi_lsp.display.status import Status, status, window_text
from pi_lsp.errors import SettingsError
from pi_lsp.models.client import SET_UP_ADVICE
from pi_lsp.models.model import Model
from pi_lsp.session.choices import thinking_entry

Level = Literal["off", "minimal", "low", "medium", "high", "xhigh", "max"]


class ChooseModel(Arguments):
    model: Text


class ChooseThinking(Arguments):
    level: Level


class Trust(Arguments):
    trusted: bool


class ModelItem(Shape):
    model: str
    description: str


class ModelList(WithMessage):
    models: list[ModelItem]
    thinking_levels: list[Level]


class FileToOpen(WithMessage):
    path: str


class Trusted(WithMessage):
    trusted: bool


@command("listModels")
async def list_models(project: Project, args: Arguments) -> ModelList:
    models = [ModelItem(model.ref, _description(model)) for model in await project.models.available(probe=True)]
    none = f"No model is set up. {SET_UP_ADVICE}"
    message = ", ".join(item.model for item in models[:20]) or " ".join(project.models.problems()) or none
    return ModelList(models, list(get_args(Level)), message=message)


@command("setModel")
async def set_model(project: Project, args: ChooseModel) -> Status:
    agent = await project.agent()
    await agent.choose_model(args.model)
    return await status(project, agent, f"The model is now {args.model}.")


@command("setThinkingLevel")
async def set_thinking_level(project: Project, args: ChooseThinking) -> Status:
    agent = await project.agent()
    agent.writer.append(thinking_entry(args.level))
    return await status(project, agent, f"The thinking level is now {args.level}.")


@command("projectSettings")
async def project_settings(project: Project, args: Arguments) -> FileToOpen:
    path = project.store.project_path
    if not path.exists():
        try:
            path.parent.mkdir(exist_ok=True)
            with path.open("x", encoding="utf-8") as file:
                file.write('{\n  "compaction": {}\n}\n')
        except OSError as error:
            raise SettingsError(f"Cannot create {path}: {error.strerror}.") from None
    return FileToOpen(str(path), message=f"The project's settings are in {path}.")


@command("trust")
async def trust(project: Project, args: Trust) -> Trusted:
    project.store.set_trust(args.trusted)
    project.frontend.changed()
    return Trusted(project.store.trusted, message=f"{project.root} is {'' if args.trusted else 'not '}trusted.")


@command("doctor")
async def diagnose(project: Project, args: Arguments) -> Diagnosis:
    return await doctor(project)


def _description(model: Model) -> str:
    window = f"{window_text(model.context_window, model.window_source)} window"
    return f"{window}, through Pi" if model.backend == "pi" else window
