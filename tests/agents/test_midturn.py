"""What an agent says between its calls, and what it is told during them."""

import pytest

from tests.agents.helpers import sent

pytestmark = pytest.mark.system


@pytest.mark.parametrize("runner", ["claude", "codex", "openai"])
def test_remarks_come_out_and_words_go_in_during_a_turn(runner, talk, model, project):
    # The openai runner asks after each call. The others ask during one, which lasts until they have.
    wait = "true" if runner == "openai" else "until [ -e told ]; do sleep 0.1; done; sleep 1"
    server = model([{"text": "Looking first.", "shell": wait}, {"text": "Both are done."}])
    remarks, waiting = [], ["Also mind the okapi."]

    def interjection():
        project.write({"told": ""})
        return waiting.pop() if waiting else None

    answer = talk(runner, on_remark=remarks.append, interjection=interjection).ask("Begin.")
    assert (answer.draft, answer.error, remarks) == ("Both are done.", None, ["Looking first."])
    assert "okapi" not in sent(server, 0) and "okapi" in sent(server, 1)
