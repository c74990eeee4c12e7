"""`onrecord hook claude|codex [display]`: one event in on stdin, at most one JSON answer out.

This runs on every prompt, command and reply, so each event imports only what it needs. It never asks the model to try
again, so it cannot loop, and it never fails in a way that stops the agent: trouble becomes a note to the user.
"""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Json = dict[str, Any]


def main(argv: list[str]) -> int:
    if argv not in (["claude"], ["claude", "display"], ["codex"]):
        print(
            "onrecord: `hook` is run by an agent program. Did you mean `onrecord hooks`?",
            file=sys.stderr,
        )
        return 1  # 2 would tell the agent program to block
    data = sys.stdin.buffer.read()
    if (
        b"commit" not in data
        and b'"hook_event_name":"PreToolUse"' in data
        and b'"Reply"' not in data
    ):
        return 0
    import msgspec

    from onrecord.hooks import store

    event = store.parse(data)
    if event is None:
        print(
            "onrecord: the hook's input is not a JSON object, so nothing was checked.",
            file=sys.stderr,
        )
        return 1
    if said := answer(argv[0], event, display=len(argv) > 1):
        sys.stdout.buffer.write(msgspec.json.encode(said) + b"\n")
    return 0


def answer(agent: str, event: "Json", *, display: bool = False) -> "Json | None":
    from onrecord.hooks.store import unchecked

    try:
        return _dispatch(agent, event, display=display)
    except Exception as error:
        return {"systemMessage": unchecked(error)}


def _dispatch(agent: str, event: "Json", *, display: bool) -> "Json | None":
    from onrecord.hooks.store import HookSession

    name, session = event.get("hook_event_name"), HookSession(agent, event)
    if display and name in ("UserPromptSubmit", "PostToolUse", "PostToolUseFailure"):
        session.journal(event)
    if name == "UserPromptSubmit":
        from onrecord.hooks import words

        return words.on_prompt(session, event)
    if name == "PreToolUse":
        from onrecord.hooks import commit

        return commit.on_command(session, event)
    if name == "MessageDisplay":
        from onrecord.hooks.display import on_display

        return on_display(session, event)
    if name in ("Reply", "Stop"):
        from onrecord.hooks import reply

        return (
            reply.on_reply(session, event)
            if name == "Reply"
            else reply.on_stop(session, event, quiet=display)
        )
    return None
