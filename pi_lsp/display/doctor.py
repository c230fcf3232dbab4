"""What pi-lsp finds on this machine. It names credentials and never shows them."""

import platform

from pi_lsp import __version__
from pi_lsp.agent.project import Project
from pi_lsp.display.compactions import summarizer_name
from pi_lsp.display.meter import counter_name
from pi_lsp.display.servers import servers_line
from pi_lsp.display.shape import Shape, WithMessage
from pi_lsp.display.wording import counted, markdown_text, printable
from pi_lsp.engine.summarizer import BUILTIN
from pi_lsp.errors import PiLspError
from pi_lsp.models.model import Model
from pi_lsp.places import cache_dir

_WINDOW_SOURCES = {
    "models.json": "from models.json",
    "server": "as its server reports",
    "catalogue": "from the catalogue",
    "error": "learnt from an overflow",
    "guess": "a guess",
}


class Fact(Shape):
    name: str
    value: str


class Diagnosis(WithMessage, kw_only=True):
    facts: list[Fact]
    problems: list[str]
    markdown: str


async def doctor(project: Project) -> Diagnosis:
    agent = project.current_agent()
    now = await agent.reader.snapshot(probe=True)
    store, model = project.store, now.model
    problems = store.problems() + project.models.problems() + agent.session.log.problems
    resources = project.library.reload()
    problems += project.hooks.syntax_errors() + resources.problems + project.servers.problems()
    problems = _obstacles(project, model, problems) + problems
    if owner := agent.operations.claim.other_owner():
        problems.append(f"The session is busy {owner}, and takes no prompt here until that ends.")
    if model and project.models.is_undeclared(model):
        problems.append(
            f"models.json does not list {model.id} among the models of {model.provider}. Check its spelling."
        )
    try:
        summarizing = await agent.summarizers.model_for(now)
        summarizer = summarizer_name(summarizing.ref if summarizing else BUILTIN)
    except PiLspError as error:
        summarizer = "none"
        problems.append(str(error))
    catalogue, unreadable = project.models.catalogue_report()
    if unreadable:
        problems.append(unreadable)
    readiness = "cannot be used"
    if model and project.models.is_silent(model):
        readiness = "its server does not answer"
    elif model and model.reachable:
        readiness = "ready, through Pi" if model.backend == "pi" else "ready"
    waiting = f"; waiting for trust: {', '.join(store.awaiting_trust())}" if store.awaiting_trust() else ""
    credentials = (f"{provider} ({source})" for provider, source in project.models.credential_report().items())
    source = _WINDOW_SOURCES[model.window_source if model else "guess"]
    facts = {
        "Version": f"pi-lsp {__version__}, Python {platform.python_version()}",
        "Project": str(project.root),
        "User settings": f"{store.global_path}{'' if store.global_path.exists() else ' (absent)'}",
        "Project settings": f"{store.project_path}{'' if store.project_path.exists() else ' (absent)'}",
        "Models file": f"{project.models.path}{'' if project.models.path.exists() else ' (absent)'}",
        "Trust": ("trusted" if store.trusted else "not trusted") + waiting,
        "Model": f"{model.ref}: {readiness}" if model else "none chosen",
        "Context window": f"{now.budgets.window:,} tokens, {source}",
        "Catalogue": catalogue,
        "Budgets": f"reserve {now.budgets.reserve:,}, keep {now.budgets.keep:,}",
        "Summariser": summarizer,
        "Credentials": ", ".join(credentials) or "none found",
        "Token counter": counter_name(now.meter.method),
        "Session folder": f"{project.folder} ({counted(len(await project.sessions()), 'session')})",
        "Hooks": ", ".join(map(str, project.hooks.files())) or "none",
        "Skills": ", ".join(resources.skills) or "none",
        "Templates": ", ".join(resources.templates) or "none",
        "MCP servers": servers_line(project.servers),
        "Cache": str(cache_dir()),
    }
    facts = {name: printable(value) for name, value in facts.items()}
    problems = list(dict.fromkeys(map(printable, problems)))
    lines = ["## Problems", "", *([f"- {markdown_text(problem)}" for problem in problems] or ["None found."])]
    lines += ["", "## Set-up", "", *(f"- **{name}**: {markdown_text(value)}" for name, value in facts.items())]
    return Diagnosis(
        facts=[Fact(name, value) for name, value in facts.items()],
        problems=problems,
        markdown="\n".join(["# pi-lsp doctor", "", *lines, ""]),
        message=f"Model: {facts['Model']}. Summariser: {summarizer}. {' '.join(problems) or 'No problems found.'}",
    )


def _obstacles(project: Project, model: Model | None, listed: list[str]) -> list[str]:
    """What keeps a prompt from the model, without the causes that are listed anyway."""
    if model and project.models.is_silent(model):
        return [f"The server of {model.ref} does not answer. Start it, or mend its baseUrl in {project.models.path}."]
    if not (obstacle := project.models.obstacle(model)):
        return []
    for problem in listed:
        obstacle = obstacle.replace(f" {problem}", "")
    return [obstacle]
