"""Where Pi has installed a package, and what it offers. Nothing is installed or run here."""

import re
from pathlib import Path
from typing import Any

from pi_lsp.errors import SettingsError
from pi_lsp.resources.filters import Filter, is_glob, located, signed, unsigned
from pi_lsp.resources.scanning import Kind, scan
from pi_lsp.settings.files import JsonMistake, parse_object, read_json_text
from pi_lsp.settings.value_types import Package

_NPM = re.compile(r"npm:\s*(@?[^@]+)(?:@.*)?")
_GIT = re.compile(
    r"(?=git:|https?://|ssh://)(?:git:(?!//))?(?:\w+://)?(?:[^@/]+@)?"
    r"(?P<host>[^:/]+)(?::\d+(?=/))?[:/](?P<path>[^@#]+?)(?:\.git)?/?(?:[@#].*)?"
)


def place_of(package: Package, base: Path) -> Path:
    """Its folder, relative to that of the settings if Pi installs it. It is the same for every version."""
    source = package.source.strip()
    if npm := _NPM.fullmatch(source):
        return Path("npm", "node_modules", npm[1])
    if git := _GIT.fullmatch(source):
        return Path("git", git["host"], git["path"])
    return located(source, base)


def offered(package: Package, root: Path, kind: Kind) -> dict[Path, bool]:
    """The package's files of this kind, and whether its entry in settings lets each load."""
    entries = package.skills if kind == "skills" else package.prompts
    files, chosen = _declared(root, kind, package.filtered), Filter(entries or (), root)
    if not package.autoload:
        return {file: verdict for file in files if (verdict := chosen.verdict(file)) is not None}
    return {file: entries != () and chosen.admits(file) for file in files}


def _declared(root: Path, kind: Kind, filtered: bool) -> list[Path]:
    manifest = _manifest(root)
    if manifest is None or (filtered and kind not in manifest):
        return scan(root / kind, kind)
    listed = manifest.get(kind)
    entries = [entry for entry in listed if isinstance(entry, str)] if isinstance(listed, list) else []
    kept = Filter(signed(entries), root)
    places = [place for entry in unsigned(entries) for place in _places(entry, root)]
    return [file for place in places for file in scan(place, kind) if kept.admits(file)]


def _places(entry: str, root: Path) -> list[Path]:
    if not is_glob(entry):
        return [located(entry, root)]
    from wcmatch import glob

    return [located(name, root) for name in sorted(glob.glob(entry, flags=glob.GLOBSTAR | glob.BRACE, root_dir=root))]


def _manifest(root: Path) -> dict[str, Any] | None:
    try:
        manifest = parse_object(read_json_text(root / "package.json") or "").get("pi")
    except JsonMistake as mistake:
        raise SettingsError(f"{root / 'package.json'}, line {mistake.line}: {mistake}") from None
    return manifest if isinstance(manifest, dict) else None
