"""Skills, prompt templates and packages on disk."""

import json


def put(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes((text if isinstance(text, str) else json.dumps(text)).encode())
    return path


def skill(folder, body="Do it well.", file="SKILL.md", **fields):
    """A skill named after its folder. A field of None is left out."""
    fields = {"name": folder.name, "description": f"About {folder.name}"} | fields
    lines = "".join(f"{key.replace('_', '-')}: {value}\n" for key, value in fields.items() if value is not None)
    return put(folder / file, f"---\n{lines}---\n\n{body}\n")


def package(folder, name, manifest=None):
    """A package with one skill and one template in the usual folders, both called `name`."""
    skill(folder / "skills" / name)
    put(folder / "prompts" / f"{name}.md", f"The template of {name}.")
    put(folder / "package.json", {"name": name, "version": "1.0.0"} | ({} if manifest is None else {"pi": manifest}))
