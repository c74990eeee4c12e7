"""Putting the hooks into an agent program's settings, and taking them out.

The command names this Python by its absolute path, so PATH does not matter, and keeps the project's folder off the
import path, so a project's files cannot stand in for ours.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import Any

import msgspec

from onrecord import config, limits
from onrecord.errors import BadInput
from onrecord.hooks import settings, store
from onrecord.logs import places

AGENTS = {"claude": "Claude Code", "codex": "Codex"}
PLUGIN = Path(__file__).with_name("plugin")
_PYTHON = (sys.executable, "-E", "-P", "-m", "onrecord")
_OURS = re.compile(r"""onrecord['"]? hook (?:claude|codex)(?: display)?$""")
_FIRST_WITH_MODS = (2, 1, 287)
_FIRST_WITH_DISPLAY = (2, 1, 152)
_ABSENT = "no file"  # among what install found: there were no settings


class ReplyRoute(StrEnum):
    MOD = "mod"  # the reply is replaced everywhere
    DISPLAY = "display"  # it is replaced on the screen
    NOTE = "note"  # a note follows it


class PluginParts(msgspec.Struct, frozen=True):
    """The parts of Claude Code's plugin that the gate does not need. The skills call the tools."""

    tools: bool = True
    skills: bool = True


def settings_path(agent: str) -> Path:
    if agent == "claude":
        return places.claude_home() / "settings.json"
    return places.codex_home() / "hooks.json"


def plugin_path() -> Path:
    """Claude Code loads a plugin from here with no entry in its settings."""
    return places.claude_home() / "skills" / "onrecord"


def installed(agent: str) -> bool:
    return route(agent) is not None


def route(agent: str) -> ReplyRoute | None:
    """How replies are gated by what is installed."""
    try:
        ours = _ours_in(_read(settings_path(agent)))
    except BadInput:
        return None
    if "Stop" not in ours:
        return None
    if agent == "claude" and (plugin_path() / "hooks" / "register.js").is_file():
        return ReplyRoute.MOD
    return ReplyRoute.DISPLAY if "MessageDisplay" in ours else ReplyRoute.NOTE


def extras() -> PluginParts:
    """Those that are installed; before the first install, all."""
    if not installed("claude"):
        return PluginParts()
    return PluginParts((plugin_path() / ".mcp.json").is_file(), (plugin_path() / "skills").is_dir())


def events(agent: str) -> list[str]:
    """Those on which the agent program now calls us."""
    return list(_ours_in(_read(settings_path(agent))))


def skills() -> list[str]:
    return sorted(path.parent.name for path in plugin_path().glob("skills/*/SKILL.md"))


def install(agent: str, *, mod: bool = True, wanted: PluginParts | None = None) -> ReplyRoute:
    """With nothing `wanted`, an earlier choice of extras stands."""
    path = settings_path(agent)
    before = _read(path)
    chosen = _claude_route(mod) if agent == "claude" else ReplyRoute.NOTE
    groups = _groups(agent, chosen)
    if agent == "claude":
        _copy_plugin(wanted or extras(), with_mod=chosen is ReplyRoute.MOD)
    if _ours_in(before) != {event: [group] for event, group in groups.items()}:
        if not _ours_in(before):
            _remember_keys(agent, before)
        _write(path, settings.added(settings.removed(before, _is_ours, _found(agent)), groups))
    return chosen


def uninstall(agent: str) -> bool:
    """Whether there was anything to take out. Drafts and overrides stay."""
    path, found = settings_path(agent), _found(agent)
    before = _read(path)
    after = settings.removed(before, _is_ours, found)
    if after != before and _ABSENT in found and after.strip() == "{}":
        path.unlink()
    elif after != before:
        _write(path, after)
    if had_plugin := agent == "claude" and _is_our_plugin(plugin_path()):
        shutil.rmtree(plugin_path())
        with suppress(OSError):
            plugin_path().parent.rmdir()
    return after != before or had_plugin


def _groups(agent: str, chosen: ReplyRoute) -> settings.Groups:
    words = [*_PYTHON, "hook", agent, *(["display"] if chosen is ReplyRoute.DISPLAY else [])]
    command = _command(agent, [word.replace(os.sep, "/") for word in words])

    def group(seconds: int, **matcher: str) -> dict[str, Any]:
        return {**matcher, "hooks": [{"type": "command", **command, "timeout": seconds}]}

    groups = {
        "UserPromptSubmit": group(30),
        "PreToolUse": group(120, matcher="Bash|PowerShell" if agent == "claude" else "Bash"),
        "Stop": group(30),
    }
    if chosen is ReplyRoute.DISPLAY:
        for event in ("PostToolUse", "PostToolUseFailure", "MessageDisplay"):
            groups[event] = group(30)
    return groups


def _command(agent: str, words: list[str]) -> dict[str, Any]:
    """PowerShell takes a line that starts with a quoted word for text, and runs nothing."""
    line, (program, *arguments) = shlex.join(words), words
    if sys.platform != "win32" or not line.startswith("'"):
        return {"command": line}
    if agent == "claude":
        return {"command": program, "args": arguments}  # no shell is involved
    quoted = program.replace("'", "''")
    return {"command": line, "commandWindows": f"& '{quoted}' {' '.join(arguments)}"}


def _claude_route(mod: bool) -> ReplyRoute:
    version = _FIRST_WITH_MODS  # a program that is not on PATH is taken to be recent
    with suppress(OSError, subprocess.SubprocessError):
        said = subprocess.run(
            [shutil.which("claude") or "claude", "--version"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=30,
        ).stdout
        if found := re.match(rb"(\d{1,6})\.(\d{1,6})\.(\d{1,6})", said):
            version = (int(found[1]), int(found[2]), int(found[3]))
    if mod and version >= _FIRST_WITH_MODS:
        return ReplyRoute.MOD
    return ReplyRoute.DISPLAY if version >= _FIRST_WITH_DISPLAY else ReplyRoute.NOTE


def _copy_plugin(wanted: PluginParts, *, with_mod: bool) -> None:
    chosen = {"hooks": with_mod, ".mcp.json": wanted.tools, "skills": wanted.skills}
    target = plugin_path()
    if target.exists() and not _is_our_plugin(target):
        raise BadInput(
            f"{target} exists and is not onrecord's plugin.", "Move it, then install again."
        )
    fresh = places.claude_home() / ".onrecord-plugin"
    shutil.rmtree(fresh, ignore_errors=True)
    # Not copytree: a read-only installation's modes must not carry over.
    for source in PLUGIN.rglob("*"):
        name = source.relative_to(PLUGIN)
        if source.is_file() and chosen.get(name.parts[0], True):
            (fresh / name).parent.mkdir(parents=True, exist_ok=True)
            (fresh / name).write_bytes(_localised(name.as_posix(), source.read_bytes()))
    shutil.rmtree(target, ignore_errors=True)
    target.parent.mkdir(exist_ok=True)
    shutil.move(fresh, target)


def _localised(name: str, content: bytes) -> bytes:
    """A plugin's file, with `onrecord` as an absolute command."""
    if name == "hooks/command.js":
        return f"export const command = {json.dumps([*_PYTHON, 'hook', 'claude'])};\n".encode()
    if name != ".mcp.json":
        return content
    listed = json.loads(content)
    for server in listed.get("mcpServers", listed).values():
        if server.get("command") == "onrecord":
            server.update(command=_PYTHON[0], args=[*_PYTHON[1:], *server.get("args", ())])
    return json.dumps(listed, indent=2).encode() + b"\n"


def _is_our_plugin(folder: Path) -> bool:
    about = store.load(folder / ".claude-plugin" / "plugin.json", dict)
    return about is not None and about.get("name") == "onrecord"


def _is_ours(hook: object) -> bool:
    if not isinstance(hook, dict):
        return False
    arguments = hook["args"] if isinstance(hook.get("args"), list) else []
    return bool(_OURS.search(" ".join(map(str, [hook.get("command"), *arguments]))))


def _ours_in(source: str) -> dict[str, list[Any]]:
    def has_ours(group: Any) -> bool:
        return (
            isinstance(group, dict)
            and isinstance(group.get("hooks"), list)
            and any(map(_is_ours, group["hooks"]))
        )

    events = settings.hooks_in(source).items()
    return {event: ours for event, groups in events if (ours := list(filter(has_ours, groups)))}


def _found_path(agent: str) -> Path:
    return store.folder() / f"{agent}-settings.json"


def _remember_keys(agent: str, source: str) -> None:
    keys = list(settings.hooks_in(source))
    if "hooks" in json.loads(source.lstrip("\ufeff")):
        keys.append("hooks")
    if not settings_path(agent).exists():
        keys = [_ABSENT]
    store.write(_found_path(agent), msgspec.json.encode(keys))


def _found(agent: str) -> list[str]:
    """The keys that were there before install, which uninstall leaves even when they are empty."""
    return store.load(_found_path(agent), list[str]) or []


def _read(path: Path) -> str:
    data = config.read_file(path, limits.SETTINGS) if path.exists() else b""
    try:
        source = data.decode() if data.strip() else "{}\n"
        settings.hooks_in(source)
    except (UnicodeDecodeError, settings.Damaged) as error:
        fault = error if isinstance(error, settings.Damaged) else "is not UTF-8"
        raise BadInput(
            f"{path} {fault}, so it was left as it is.", "Correct it and try again."
        ) from None
    return source


def _write(path: Path, source: str) -> None:
    real = path.resolve()  # people link their settings from a dotfiles folder
    real.parent.mkdir(parents=True, exist_ok=True)
    store.write(real, source.encode(), real.stat().st_mode & 0o777 if real.exists() else 0o600)
