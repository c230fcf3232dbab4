"""From nothing to a model that takes prompts, in steps that any front end can show."""

from collections import Counter
from contextlib import suppress
from pathlib import Path

from pi_lsp.agent.project import Project
from pi_lsp.commands.registry import Arguments, command
from pi_lsp.commands.setup import ChooseModel, list_models, set_model
from pi_lsp.display.answers import Answer, Choice
from pi_lsp.display.wording import counted, printable
from pi_lsp.errors import SettingsError, ToolError, UsageError
from pi_lsp.places import replacing
from pi_lsp.tools.documents import Documents

_SERVER, _FILE = "server", "file"


class SetUp(Arguments):
    # What follows /setup: nothing, "server", "file", or a server's address.
    text: str = ""


@command("setUp", progress="Looking for models")
async def set_up(project: Project, args: SetUp) -> Answer:
    step = args.text.strip()
    if not step:
        return Answer.showing("menu", "Set up a model", choices=await _ways_in(project))
    if step == _SERVER:
        answer = Answer.showing("input", "The server's address, such as localhost:11434")
        answer.prefix = "/setup "
        return answer
    if step == _FILE:
        answer = Answer.showing("file", "Fill in a provider and save the file. Then choose its model.")
        answer.file = str(_models_file(project))
        return answer
    return await choose_among(project, f"{await _add_server(project, step)}/")


async def choose_among(project: Project, wanted: str) -> Answer:
    """Choose the model if only one fits, and else give a menu. `wanted` is a provider and a slash, or any word."""
    listed = await list_models(project, Arguments())
    if wanted.endswith("/"):
        matching = certain = [item for item in listed.models if item.model.startswith(wanted)]
    else:
        matching = [item for item in listed.models if wanted.lower() in item.model.lower()]
        certain = [item for item in matching if item.model.partition("/")[2] == wanted]
    if len(certain) == 1:
        return Answer.showing("notice", (await set_model(project, ChooseModel(certain[0].model))).message)
    if matching:
        choices = [Choice(item.model, item.description, f"/model {item.model}") for item in matching]
        return Answer.showing("menu", "Choose a model", choices=choices)
    if wanted.endswith("/"):
        raise UsageError(project.models.why_no_models(wanted[:-1]))
    if wanted:
        raise UsageError(f"No model matches {wanted}. Send /model to list them.")
    return await set_up(project, SetUp())


async def _ways_in(project: Project) -> list[Choice]:
    """What this machine already has, and then the ways to add more."""
    counts = Counter(model.provider for model in await project.models.available(probe=True))
    sources = project.models.credential_report()
    found = []
    for provider in sorted(dict.fromkeys([*counts, *sources]), key=lambda provider: not counts[provider]):
        about = f"{counted(counts[provider], 'model')}, key: {sources.get(provider, 'found')}"
        found.append(Choice(printable(provider), about, f"/model {provider}/"))
    mend = next(iter(project.models.problems()), "")
    return [
        *found,
        Choice("A server of your own…", "Ollama, LM Studio, llama-server, vLLM", f"/setup {_SERVER}"),
        Choice("Edit models.json", "It has a mistake" if mend else "For an API key, or more", f"/setup {_FILE}"),
    ]


def _models_file(project: Project) -> Path:
    """models.json, which is given examples to start from if it is absent or blank."""
    from pi_lsp.models.own_server import STARTER

    path = project.models.path
    with suppress(FileNotFoundError):
        if path.stat().st_size:
            return path
    _create(path, STARTER)
    return path


def _create(path: Path, text: str) -> None:
    """It is private, since keys go in it. A link into the user's dotfiles stays a link."""
    try:
        with replacing(path.resolve()) as file:
            file.write(text.encode())
    except OSError as error:
        raise SettingsError(f"Cannot create {path}: {error.strerror}.") from None


async def _add_server(project: Project, address: str) -> str:
    """Write the server into models.json, through the editor if that has the file open. Returns its provider."""
    from pi_lsp.models.own_server import with_server

    server, path = await project.models.find_server(address), project.models.path
    documents = Documents(project.frontend)
    try:
        document = documents.load(path.resolve())
        text, provider = with_server(document.text(), server)
        if not document.exists:
            _create(path, text)
        elif text != document.text():
            await documents.store(document, text)
    except (ValueError, OSError, ToolError) as error:
        raise SettingsError(f"The server was not added to {path}. {error}") from None
    return provider
