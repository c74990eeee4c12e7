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
    if _is_ordinary_command(data):
        return 0
    _import_msgspec_quickly()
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


def _is_ordinary_command(data: bytes) -> bool:
    """Most events announce a command that commits nothing, and are told apart without being parsed."""
    # The mod's Reply event holds the turn's other events.
    announces = b'"hook_event_name":"PreToolUse"' in data and b'"Reply"' not in data
    return announces and b"commit" not in data


def _import_msgspec_quickly() -> None:
    """msgspec prefers typing_extensions to `typing`, which costs a tenth of a hook's time and adds nothing we use."""
    if "typing_extensions" in sys.modules:
        return
    # Python refuses to import a name that maps to None.
    sys.modules["typing_extensions"] = None  # type: ignore[assignment]
    try:
        import msgspec  # noqa: F401
    finally:
        del sys.modules["typing_extensions"]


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

        if name == "Reply":
            return reply.on_reply(session, event)
        return reply.on_stop(session, event, quiet=display)
    return None
