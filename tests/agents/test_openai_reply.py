import pytest

from onrecord.agents.openai.reply import Completion


def piece(name=None, arguments=None, **more):
    return {"function": {"name": name, "arguments": arguments}, **more}


@pytest.mark.parametrize(
    "pieces",
    [
        [
            piece("a", '{"x"', index=0, id="1"),
            piece("b", "{}", index=1, id="2"),
            piece(None, ":1}", index=0),
        ],
        [piece("a", '{"x":1}', index=0, id="1"), piece("b", "{}", index=0, id="2")],
        [piece("a", '{"x"'), piece(None, ":1}"), piece("b", "{}")],
        [piece("a", '{"x"', index=0), piece("a", ":1}", index=0), piece("b", {}, index=1)],
    ],
    ids=["interleaved", "one index", "no index", "name repeated, arguments as an object"],
)
def test_calls_are_put_together(pieces):
    reply = Completion(100)
    for one in pieces:
        reply.add({"choices": [{"delta": {"tool_calls": [one]}}]})
    assert [(call.name, call.arguments) for call in reply.result(["shell"])[1]] == [
        ("a", '{"x":1}'),
        ("b", "{}"),
    ]


def test_thinking_counts_towards_the_cap_and_is_no_part_of_the_reply():
    reply = Completion(10)
    reply.add({"choices": [{"delta": {"content": "Yes."}}]})
    assert not reply.cut
    for _ in range(10):
        reply.add({"choices": [{"delta": {"reasoning_content": "x"}}]})
    assert reply.cut and "x" not in reply.result([])[0]


def test_a_call_that_is_only_quoted_is_not_made():
    reply, said = Completion(100), 'Write <tool_call>{"name": "shell"}</tool_call> to call it.'
    reply.add({"choices": [{"message": {"content": said}}]})
    assert reply.result(["shell"]) == (said, [])


def test_signatures_are_kept_with_what_they_sign():
    reply, text = Completion(100), {"type": "reasoning.text", "index": 0}
    sealed, signed = (
        {"type": "reasoning.encrypted", "data": "x"},
        {"google": {"thought_signature": "s"}},
    )
    for detail in (
        text | {"text": "Let "},
        text | {"text": "me"},
        text | {"signature": "s"},
        sealed,
    ):
        reply.add(
            {
                "choices": [
                    {"delta": {"reasoning": detail.get("text"), "reasoning_details": [detail]}}
                ]
            }
        )
    reply.add(
        {
            "choices": [
                {"delta": {"tool_calls": [piece("a", "{", extra_content=signed), piece(None, "}")]}}
            ]
        }
    )
    assert reply.thinking == {
        "reasoning_details": [text | {"text": "Let me", "signature": "s"}, sealed]
    }
    assert [call.extra_content for call in reply.result(["shell"])[1]] == [signed]
