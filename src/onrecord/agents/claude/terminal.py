"""Claude Code's own interface.

Its commands run elsewhere, through CLAUDE_CODE_SHELL_PREFIX, so their receipts are observed. The user's words and the
other calls come from hooks, which post to a port that only the interface has. They are managed settings: no other
hook runs beside them. The project's settings are not read at all: a command can write them, and they can make the
interface run any program.
"""

import os
import socket
from collections.abc import Sequence
from pathlib import Path

import msgspec

from onrecord import text
from onrecord.agents.claude import belongings, observed
from onrecord.agents.claude.runner import Runner
from onrecord.agents.claude.settings import merged
from onrecord.agents.gating import messages, proxy
from onrecord.agents.gating.exchange import Json, Listener, Request, parsed
from onrecord.agents.home import Home, read_json
from onrecord.agents.session import Launch
from onrecord.agents.terminal import kit
from onrecord.agents.terminal.session import Interface, MainThread, Recorder
from onrecord.agents.terminal.shell import ShellRequest
from onrecord.box.folders import below, through_link
from onrecord.box.plan import INTERFACE_PORT, MODEL_PORT, PLACEHOLDER, CommandGrants, Mount, Plan
from onrecord.box.sandbox.layout import HOME
from onrecord.logs.claude_calls import NOTICE
from onrecord.logs.injected import from_claude
from onrecord.logs.places import claude_home

_CALL_EVENTS = ("PreToolUse", "PostToolUse", "PostToolUseFailure")
_CUT_SHORT = ("Interrupt", "StopFailure", "Stop")  # a turn with a reply has ended before its Stop
_HOOK = {"type": "http", "url": f"http://127.0.0.1:{INTERFACE_PORT}/", "timeout": 600}
_ENV = {
    "CLAUDE_CONFIG_DIR": str(HOME / ".claude"),
    "CLAUDE_CODE_SHELL_PREFIX": str(kit.BIN / "shell"),
    "CLAUDE_CODE_DISABLE_IN_PROCESS_SHELL_READS": "1",
    "CLAUDE_CODE_GATEWAY_HINT_HEADERS": "1",  # labels each request
    "CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD": "1",
    "CLAUDE_CODE_DISABLE_AGENT_VIEW": "1",  # other sessions, which would not be on the record
    "CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION": "0",  # a model's words must not pass for the user's
    "CLAUDE_CODE_ENABLE_AWAY_SUMMARY": "0",  # a report that would not pass the gate
    "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL": "1",
    "DISABLE_AUTOUPDATER": "1",
}
_MANAGED = belongings.POLICY / "managed-settings.json"
_OK = b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: %d\r\nConnection: close\r\n\r\n%b"
# How the user likes it to look and feel. None of these runs anything.
_TASTES = (
    *("theme", "editorMode", "verbose", "tui", "viewMode", "outputStyle", "preferredNotifChannel"),
    *("autoCompactEnabled", "showTurnDuration", "spinnerTipsEnabled", "spinnerVerbs"),
    *("prefersReducedMotion", "syntaxHighlightingDisabled", "terminalProgressBarEnabled"),
)
# The file tools run in the interface, and these would have it run or show whatever they hold.
_OWN_FILES = (
    *(
        HOME / ".claude" / name
        for name in ("*.json", ".*.json", "plugins/**", "projects/*/*.jsonl")
    ),
    kit.PRIVATE / "**",
)
_NOT_HERE = "EnterWorktree,ExitWorktree"  # would move the work out of the project's folder


class ClaudeTerminal(Interface, Runner):
    refused_options = (
        *("-p", "--print", "--bare", "--safe-mode", "--settings", "--setting-sources"),
        *("-w", "--worktree", "--tmux", "--bg"),
        *("--background", "--cloud", "--teleport", "--remote-control", "--desktop", "--brief"),
    )
    resuming = ("-c", "--continue", "-r", "--resume")
    private_variables = ("CLAUDE_CODE_MESSAGING_SOCKET", "CLAUDE_CODE_MESSAGING_TOKEN")
    calls: observed.ObservedCalls

    def __init__(
        self, launch: Launch, terminal: int, arguments: Sequence[str], recorder: Recorder
    ) -> None:
        super().__init__(launch, terminal, arguments, recorder)
        self.calls = observed.ObservedCalls()
        self._named_rules: set[str] = set()

    def prepare(self, plan: Plan) -> Plan:
        copies = (
            each for each in plan.mounts if each.mode == "rw" and below(plan.cwd, each.target)
        )
        self._copy = next(copies)
        return super().prepare(plan)

    def furnish(self, home: Home) -> None:
        self._link_project_files(home)
        super().furnish(home)
        tastes = self._settings.state | read_json(claude_home() / "settings.json")
        self._tastes = {key: tastes[key] for key in _TASTES if key in tastes}
        home.copy(claude_home() / "keybindings.json", ".claude/keybindings.json")
        home.copy_notes(claude_home() / "output-styles", ".claude/output-styles")
        home.remove(".claude/shell-snapshots/x")  # which leaves that a real folder, to be covered
        self._config = home.root / ".claude"
        self._home = home

    def _link_project_files(self, home: Home) -> None:
        """Claude Code looks for these only where it also heeds the project's settings."""
        for name in (".claude/skills", ".claude/commands", ".claude/agents"):
            if not through_link(self._copy.source, name):
                for found in (self._copy.source / name).glob("*"):
                    home.link(f"{name}/{found.name}", self._copy.target / name / found.name)
                    self.cleanup.callback(home.remove, f"{name}/{found.name}")

    def covers(self) -> tuple[Mount, ...]:
        # A snapshot would give commands the interface's PATH.
        return (
            Mount(self._config, HOME / ".claude"),
            Mount(self.kit.nothing, HOME / ".claude/shell-snapshots"),
        )

    def interface(self) -> tuple[list[str], dict[str, str], CommandGrants]:
        # By that name it is ripgrep, which its model counts on.
        self.kit.offer("rg", self._inside)
        env = self.environment() | _ENV
        state = {
            "hasCompletedOnboarding": True,
            "theme": "dark",
            "customApiKeyResponses": {"approved": [PLACEHOLDER[-20:]], "rejected": []},
            "projects": {str(self.plan.cwd): {"hasTrustDialogAccepted": True}},
        }
        self._home.write(".claude/.claude.json", msgspec.json.encode(state | self._tastes))
        events = ("UserPromptSubmit", "PostToolBatch", *_CALL_EVENTS, *_CUT_SHORT)
        managed = self.kit.private.with_name("managed.json")
        policy = {
            "allowManagedHooksOnly": True,
            "hooks": {event: [{"hooks": [_HOOK]}] for event in events},
            "skipDangerousModePermissionPrompt": True,
            "skipWebFetchPreflight": True,
            "disableRemoteControl": True,
            "crossSessionInbound": "refuse",
            "permissions": {"deny": [f"Edit(/{path})" for path in _OWN_FILES]},
            "env": env,
        }
        managed.write_bytes(msgspec.json.encode(merged(belongings.policy(), policy)))
        options = {
            "settings": msgspec.json.encode(self._tastes).decode(),
            "setting-sources": "user",
            "disallowed-tools": _NOT_HERE,
            "append-system-prompt": self.launch.instructions,
            **self.options(),
        }
        flags = [f"--{name}={value}" for name, value in options.items() if value]
        # That brings back each CLAUDE.md from the project's root down to here.
        folders = (self.plan.cwd, *self.plan.cwd.parents)
        flags += [f"--add-dir={each}" for each in folders if below(each, self._copy.target)]
        extras = CommandGrants(
            mounts=(Mount(managed, _MANAGED),),
            services={MODEL_PORT: self.serve_model, INTERFACE_PORT: self._serve_hook},
        )
        return (
            [*flags, "--dangerously-skip-permissions", "--strict-mcp-config", *self.arguments],
            env,
            extras,
        )

    def listener_for(self, request: Request) -> Listener:
        return _Counting(self, gates=messages.is_for_reader(request))

    def observer_for(self, request: ShellRequest) -> observed.LiveCommand | None:
        with self.lock:
            receipt = self.calls.receipt_for(request)
            return observed.LiveCommand(self, self.calls, receipt) if receipt else None

    def _serve_hook(self, client: socket.socket) -> None:
        event = parsed(text.well_formed(proxy.read_request(client).body.decode(errors="replace")))
        answer: Json = {}
        with self.recording():
            self._hook(event)
            if unread := self._unread_rules(event):
                told = f"These hold the project's rules for that folder. Read them: {', '.join(unread)}"
                said = {"hookEventName": "PostToolUse", "additionalContext": told}
                answer = {"hookSpecificOutput": said}
        content = msgspec.json.encode(answer)
        client.sendall(_OK % (len(content), content))

    def _unread_rules(self, event: Json) -> list[str]:
        """Each further CLAUDE.md above a file that was read. They load only with the project's settings."""
        if (event["hook_event_name"], event.get("tool_name")) != ("PostToolUse", "Read"):
            return []
        unread = []
        for folder in Path(os.path.normpath(event["tool_input"]["file_path"])).parents:
            if below(folder, self._copy.target) and not below(self.plan.cwd, folder):
                inner = folder.relative_to(self._copy.target)
                is_there = os.path.lexists(self._copy.source / inner / "CLAUDE.md")
                if is_there and not through_link(self._copy.source, inner):
                    unread.append(str(folder / "CLAUDE.md"))
        unread = [path for path in unread if path not in self._named_rules]
        self._named_rules.update(unread)
        return unread

    def _hook(self, event: Json) -> None:
        name, self.session = event["hook_event_name"], event["session_id"]
        if name in _CALL_EVENTS:
            if receipt := self.calls.hook(event):
                self.show(receipt)
            if (name, event["tool_name"]) == ("PostToolUse", "AskUserQuestion"):
                for question, chosen in event["tool_response"]["answers"].items():
                    self.recorder.asked(chosen, offer=f"{question} {chosen}")
        elif name == "PostToolBatch":
            for receipt in self.calls.refused(event):
                self.show(receipt)
        elif name in _CUT_SHORT:
            self.close_turn()
        elif event["prompt"].startswith(NOTICE):
            self.calls.notice(event["prompt"])
        elif words := from_claude(event["prompt"]):
            self.recorder.asked(words)


class _Counting(MainThread):
    def __init__(self, interface: Interface, *, gates: bool) -> None:
        super().__init__(interface)
        self.gates = gates

    def spent(self, tokens: int) -> None:
        with self.interface.recording():
            self.interface.spend(tokens)
