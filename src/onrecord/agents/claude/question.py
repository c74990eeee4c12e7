"""One question through the user's own Claude Code, with its sign-in and model, and nothing else of its setup.

The schema is not passed on: `--json-schema` adds a tool, and asks again when the model answers in text.
"""

import msgspec
from msgspec import Struct

from onrecord import text
from onrecord.agents.claude import route
from onrecord.agents.claude.settings import ClaudeSettings, merged
from onrecord.agents.question import ModelReply, NoAnswer, OnCall, Question, unboxed

_FLAGS = (
    "-p",
    "--output-format=json",
    "--tools=",
    "--strict-mcp-config",
    "--setting-sources=user",
    "--disable-slash-commands",
    "--no-session-persistence",
)
# Variables, because an older version ignores one that it does not know, and refuses such a flag.
_ENV = {
    "CLAUDE_CODE_SAFE_MODE": "1",
    "CLAUDE_CODE_DISABLE_CLAUDE_MDS": "1",
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",  # "@path" in a diff would send that file
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "CLAUDE_CODE_MAX_RETRIES": "2",
}


class _Usage(Struct):
    input_tokens: int = 0
    cache_creation_input_tokens: int = 0
    cache_read_input_tokens: int = 0
    output_tokens: int = 0


class _Result(Struct):
    type: str = ""
    result: str = ""
    is_error: bool = False
    usage: _Usage | None = None


def answer(question: Question, on_call: OnCall) -> ModelReply:
    choices = route.private_choices(ClaudeSettings())
    with unboxed("claude", on_call) as claude:
        settings = msgspec.json.encode(merged(choices, {"disableAllHooks": True, "env": _ENV}))
        arguments = [
            *_FLAGS,
            f"--settings={claude.write('settings.json', settings)}",
            f"--system-prompt-file={claude.write('system.txt', question.instructions.encode())}",
        ]
        if question.model:
            arguments.append(f"--model={question.model}")
        done = claude.run(arguments, _ENV, question.material)
    try:
        printed = msgspec.json.decode(done.stdout, type=_Result | list[_Result])
        result = printed[-1] if isinstance(printed, list) else printed  # a list, when set verbose
    except (msgspec.DecodeError, IndexError):
        raise claude.crashed(done) from None
    if result.is_error:
        raise NoAnswer(f"Claude Code could not answer: {text.one_line(result.result, 300)}")
    return ModelReply(result.result, sum(msgspec.structs.astuple(result.usage or _Usage())))
