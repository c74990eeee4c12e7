"""What makes Claude Code the user's own: their instructions, subagents, commands, skills and MCP servers."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import msgspec

from onrecord import text
from onrecord.agents import mcp_servers
from onrecord.agents.claude import settings as claude_settings
from onrecord.agents.home import Home, ignored_files, read, read_json
from onrecord.agents.mcp_servers import ServerEntry
from onrecord.agents.session import Launch
from onrecord.box.environment import grants
from onrecord.box.environment.absences import Absence
from onrecord.box.folders import below
from onrecord.logs.calls import mapping
from onrecord.logs.places import claude_home, machine_settings

POLICY = Path("/etc/claude-code")  # in the box
# The rest of a company's policy runs programs or chooses the route, and neither is done in a box.
_POLICY_RULES = (
    *("permissions", "allowManagedPermissionRulesOnly", "model", "availableModels", "claudeMd"),
    *("allowedMcpServers", "deniedMcpServers", "attribution", "includeCoAuthoredBy"),
)
_POLICY_OF_THE_ROUTE = ("env", "apiKeyHelper", "$schema")
_CHOICES = ("model", "effortLevel", "alwaysThinkingEnabled", "language", "outputStyle")
_NOTE_FOLDERS = ("rules", "agents", "commands", "output-styles")
_INSTRUCTIONS = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
_IMPORT_DEPTH = 5  # as in Claude Code
_CODE = re.compile(r"```.*?```|`[^`\n]*`", re.DOTALL)
_IMPORT = re.compile(r"(?:^|\s)@((?:[^\s\\]|\\ )+)")
_VARIABLE = re.compile(r"\$\{(\w+)(?::-([^}]*))?\}")


def furnish(home: Home, launch: Launch) -> None:
    home.copy(claude_home() / "CLAUDE.md", ".claude/CLAUDE.md")
    for name in _NOTE_FOLDERS:
        home.copy_notes(claude_home() / name, f".claude/{name}")
    home.lend_skills(claude_home() / "skills", ".claude/skills")
    settings = read_json(claude_home() / "settings.json")
    choices = {key: settings[key] for key in _CHOICES if key in settings}
    home.write(".claude/settings.json", msgspec.json.encode(choices))
    ignored = _ignored(launch.project)
    for name in ignored:
        if launch.project and name not in _INSTRUCTIONS and name.endswith(".md"):
            home.copy(launch.project / name, name)
    # Their paths mean nothing in the box, so their text goes in as one more of the user's rules.
    brought, _ = _instructions(launch.project, ignored, launch.mounted)
    if parts := [f"Contents of {path}:\n\n{text.decode(read(path))}\n" for path in brought]:
        home.write(".claude/rules/onrecord-imports.md", "\n".join(parts).encode(errors="replace"))
    else:
        home.remove(".claude/rules/onrecord-imports.md")


def policy() -> dict[str, Any]:
    """What holds in a box of the company's managed settings."""
    return {key: value for key, value in claude_settings.managed().items() if key in _POLICY_RULES}


def policy_files() -> dict[str, bytes]:
    rules = policy()
    files = {
        "managed-settings.json": msgspec.json.encode(rules) if rules else b"",
        "CLAUDE.md": read(machine_settings("claude-code") / "CLAUDE.md"),
    }
    return {name: content for name, content in files.items() if content}


def has_command(name: str, project: Path | None) -> bool:
    """Whether the user or the project has a slash command or a skill of this name."""
    tops = [claude_home(), *([project / ".claude"] if project else [])]
    file = name.replace(":", "/")
    return any(
        (top / "commands" / f"{file}.md").is_file()
        or (top / "skills" / file / "SKILL.md").is_file()
        for top in tops
    )


def servers(project: Path | None) -> dict[str, ServerEntry]:
    """By Claude Code's own order: this project's private ones, then its .mcp.json, then the user's."""
    state = claude_settings.state()
    found = mcp_servers.listed(_expanded(state.get("mcpServers")))
    if project:
        shared = read_json(project / ".mcp.json").get("mcpServers")
        found |= mcp_servers.listed(shared, is_the_users=False)
        found |= mcp_servers.listed(_expanded(_project_state(state, project).get("mcpServers")))
    return found


def absences(project: Path, mounted: Sequence[Path]) -> Iterator[Absence]:
    _, unfollowed = _instructions(project, _ignored(project), mounted)
    for path in unfollowed:
        yield Absence(f"{path}, which the project's instructions import", ("--mount", str(path)))
    if unheeded := claude_settings.managed().keys() - {*_POLICY_RULES, *_POLICY_OF_THE_ROUTE}:
        listed = ", ".join(sorted(unheeded))
        yield Absence(f"your company's managed settings {listed}", note="its permission rules hold")
    files = (claude_home() / "settings.json", *project.glob(".claude/settings*.json"))
    settings = [read_json(file) for file in files]
    if any("onrecord" not in repr(hook) for each in settings for hook in _hooks(each)):
        yield Absence("Claude Code's hooks", note="they stay off, since a hook can rewrite a reply")
    if any(each.get("enabledPlugins") for each in settings):
        place = claude_home() / "skills"
        yield Absence("Claude Code's plugins", note=f"link the skills that you need into {place}")


def _hooks(settings: dict[str, Any]) -> Iterator[object]:
    for listed in mapping(settings.get("hooks")).values():
        if isinstance(listed, list):
            yield from listed


def _ignored(project: Path | None) -> list[str]:
    names = (*_INSTRUCTIONS, *(f".claude/{name}" for name in (*_NOTE_FOLDERS, "skills")))
    return ignored_files(project, names) if project else []


def _instructions(
    project: Path | None, ignored: Sequence[str], mounted: Sequence[Path]
) -> tuple[list[Path], list[Path]]:
    """The files of instructions that a box would lack: those to bring, and those that need --mount.

    Others can write a project's files, so what those import from outside it comes only with the user's consent.
    """
    own = [claude_home() / "CLAUDE.md", *claude_home().glob("rules/**/*.md")]
    local = [project / name for name in ignored if project and name in _INSTRUCTIONS]
    private, shared = _own_imports([*own, *local], project)
    brought = [*local, *private]
    unfollowed = []
    if project:
        # The box has these, but not the private file that imports them. One may be a link to anywhere.
        brought += [path for path in shared if _may_bring(path, project, mounted)]
        shared += [project / name for name in _INSTRUCTIONS if name not in ignored]
        for path in _imported(shared):
            if _is_in_commit(path, project):
                continue
            if _consents(path, project, mounted):
                brought.append(path)
            elif not below(path, project):
                unfollowed.append(path)
    fit = [path for path in dict.fromkeys(brought) if not grants.is_private(path)]
    return fit, [path for path in unfollowed if path not in fit]


def _own_imports(files: Sequence[Path], project: Path | None) -> tuple[list[Path], list[Path]]:
    """What the user's own files import: more of their own, and files of the project, where the trail ends."""

    def is_shared(path: Path) -> bool:
        return project is not None and _is_in_commit(path, project)

    found = _imported(files, stops_at=is_shared)
    shared = [path for path in found if is_shared(path)]
    return [path for path in found if path not in shared], shared


def _may_bring(shared: Path, project: Path, mounted: Sequence[Path]) -> bool:
    return _is_in_commit(shared.resolve(), project.resolve()) or _consents(shared, project, mounted)


def _consents(path: Path, project: Path, mounted: Sequence[Path]) -> bool:
    real = path.resolve()
    if any(below(real, mount.resolve()) for mount in mounted):
        return True
    if real.suffix != ".md":
        return False
    if below(real, project) or below(real, claude_home().resolve()):
        return True
    approvals = _project_state(claude_settings.state(), project)
    return approvals.get("hasClaudeMdExternalIncludesApproved") is True


def _is_in_commit(path: Path, project: Path) -> bool:
    """Then the box has it, and Claude Code imports it there."""
    return below(path, project) and not ignored_files(project, [str(path.relative_to(project))])


def _imported(
    files: Sequence[Path], stops_at: Callable[[Path], bool] = lambda _: False
) -> list[Path]:
    found: list[Path] = []
    for _ in range(_IMPORT_DEPTH):
        named = (path for file in files for path in _imports_of(file))
        new = [path for path in dict.fromkeys(named) if path not in found]
        found += new
        files = [path for path in new if not stops_at(path)]
    return found


def _imports_of(file: Path) -> Iterator[Path]:
    for written in _IMPORT.findall(_CODE.sub("", text.decode(read(file)))):
        name = os.path.expanduser(written.replace("\\ ", " ").partition("#")[0])  # noqa: PTH111
        path = Path(os.path.normpath(file.parent / name))
        if "\0" not in name and os.path.isfile(path):  # noqa: PTH113  # Path's raises for a long name
            yield path


def _project_state(state: dict[str, Any], project: Path) -> dict[str, Any]:
    return mapping(mapping(state.get("projects")).get(str(project)))


def _expanded(value: Any) -> Any:
    """`${NAME}` in the user's own definitions means a variable of their shell, which the box lacks."""
    if isinstance(value, dict):
        return {key: _expanded(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_expanded(item) for item in value]
    if isinstance(value, str):
        return _VARIABLE.sub(lambda found: os.environ.get(found[1], found[0]), value)
    return value
