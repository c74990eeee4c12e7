from hypothesis import given
from hypothesis import strategies as st

from onrecord.agents.openai.history import Messages


def step(number, size):
    call = {"id": str(number), "function": {"name": "shell", "arguments": "{}"}}
    result = {"role": "tool", "tool_call_id": str(number), "content": "x" * size}
    return [{"role": "assistant", "content": "", "tool_calls": [call]}, result]


@given(st.lists(st.lists(st.integers(0, 5000), max_size=4), min_size=1, max_size=4))
def test_shrinking_ends_and_leaves_a_conversation_that_a_server_takes(turns):
    history = Messages(None, resumed=False)
    for number, sizes in enumerate(turns):
        history.messages.append({"role": "user", "content": f"request {number}"})
        for at, size in enumerate(sizes):
            history.messages += step((number, at), size)
    for _ in range(40):
        shrunk, messages = history.shrink(), history.messages
        asked = [call["id"] for message in messages for call in message.get("tool_calls", ())]
        assert asked == [
            message["tool_call_id"] for message in messages if message["role"] == "tool"
        ]
        assert (
            messages[0]["role"] == "user"
            and {"role": "user", "content": f"request {len(turns) - 1}"} in messages
        )
    assert not shrunk and len(messages) <= 3


def test_a_call_that_was_cut_short_has_a_result_on_resume(tmp_path):
    history = Messages(tmp_path / "kept.json", resumed=False)
    history.messages = [{"role": "user", "content": "go"}, step(1, 0)[0]]
    history.save()
    assert Messages(tmp_path / "kept.json", resumed=True).messages[-1]["tool_call_id"] == "1"
