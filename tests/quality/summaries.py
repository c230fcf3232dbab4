"""Having each program summarise a cut. The model is whoever writes the reply files."""

import hashlib
import json
import textwrap
from contextlib import closing

from tests.bench.contenders import Ours, Peer, private_home
from tests.bench.material import write
from tests.support.local import SUMMARY
from tests.support.sessions import stored
from tests.support.standin import StandIn

AUTHORS = {"pi": (Peer, "auto"), "model": (Ours, "auto"), "builtin": (Ours, "builtin")}


def compaction_by(author, cut, respond):
    """The entry that the author appends, given `respond(text)`. All cut where Pi does."""
    contender, summarizer = AUTHORS[author]
    with private_home(languageServer={"matchPi": True, "summarizer": summarizer}) as (project, agent_dir):
        # The project has to exist, so the session moves there and its texts move back.
        there, back = (cut.folder, project.as_posix()), (project.as_posix(), cut.folder)
        history = json.loads(json.dumps(cut.history).replace(*there))
        path = write(project.parent / "s.jsonl", project, history)
        with StandIn(lambda request: respond(request.text.replace(*back)).replace(*there), 1_000_000) as model:
            model.install(agent_dir)
            with closing(contender(project)) as program:
                program.open(path)
                assert program.compact()
        entry = [entry for entry in stored(path) if entry["type"] == "compaction"][-1]
        return entry | {"summary": entry["summary"].replace(*back)}


def summarize(author, cut, folder):
    """Write the summary into the folder. If a request has no reply yet, write that request and return its path."""
    waiting = []

    def respond(text):
        path = folder / "requests" / f"{author}-{hashlib.sha256(text.encode()).hexdigest()[:8]}.txt"
        if path.with_suffix(".reply").exists():
            return path.with_suffix(".reply").read_text(encoding="utf-8")
        waiting.append((path, text))
        return SUMMARY

    entry = compaction_by(author, cut, respond)
    if waiting:
        # A later request may be built on the reply to this one.
        save(*waiting[0])
        return waiting[0][0]
    (folder / "summaries").mkdir(parents=True, exist_ok=True)
    (folder / "summaries" / f"{author}.md").write_text(entry["summary"], encoding="utf-8")
    return None


def save(path, text):
    """With long lines folded, since a reader's tools may cut them."""
    path.parent.mkdir(parents=True, exist_ok=True)
    lines = (part for line in text.split("\n") for part in (textwrap.wrap(line, 1500) if len(line) > 1500 else [line]))
    path.write_text("\n".join(lines), encoding="utf-8")
