"""An editor with one open file, which reloads only when told to and never saves over a newer file."""

from tests.support.client import Client


class TypingEditor:
    def __init__(self, project, file):
        self.project, self.file, self.refuses = project, file, False
        self.text = self._loaded = "top\n"
        self._version = 1
        file.write_text(self.text)
        self._connect()

    def restart(self, how):
        self.client.process.kill() if how == "crash" else self.client.request("shutdown").result(30)
        self.client.close()
        self._connect()

    def type(self, line):
        self._change(f"{self.text}{line}\n")

    def save(self):
        if self.file.exists() and self.file.read_text() != self._loaded:
            return False
        self.file.write_text(self.text)
        self._loaded = self.text
        self.client.notify("textDocument/didSave", {"textDocument": {"uri": self.file.as_uri()}})
        return True

    def reload(self):
        """Take in the file. Unsaved lines are merged, as a user would merge them."""
        if self.file.exists():
            unsaved = [line for line in self.text.splitlines(True) if line not in self._loaded and "typed" in line]
            self._loaded = self.file.read_text()
            self._change(self._loaded)
            self._change(self._loaded + "".join(unsaved))

    def _connect(self):
        self.client = Client(self.project, options={"handlesSave": True})
        self.client.handlers["workspace/applyEdit"] = self._apply
        self.client.handlers["pi-lsp/save"] = lambda _: not self.refuses and self.save()
        self.client.open(self.file, self.text)
        self._version = 1
        self.client.run("status")

    def _change(self, text):
        self.text, self._version = text, self._version + 1
        document = {"uri": self.file.as_uri(), "version": self._version}
        self.client.notify("textDocument/didChange", {"textDocument": document, "contentChanges": [{"text": text}]})

    def _apply(self, params):
        (change,) = params["edit"]["documentChanges"]
        if change["textDocument"]["version"] != self._version:
            return {"applied": False}
        (edit,), lines = change["edits"], self.text.splitlines(True)
        start, end = (edit["range"][side] for side in ("start", "end"))
        self._change(
            "".join([*lines[: start["line"]], edit["newText"], *lines[end["line"] + bool(end["character"]) :]])
        )
        return {"applied": True}
