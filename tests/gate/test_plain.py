import json

from click.testing import CliRunner

from evals.gate import _spoilt, _still_borne_out, main
from onrecord.logs.turn_rows import turn_from
from onrecord.turn import Turn
from tests.gate.turns import PASSING, edit, sh

RUN = {"kind": "shell", "command": "pytest", "ok": True, "exit_code": 0, "output": "3 passed in 1s"}


def test_calls_are_split_between_this_turn_and_earlier_ones():
    turn = turn_from({"id": 7, "reply": "Hi", "calls": [RUN | {"earlier_turn": True}, RUN]})
    assert (turn.id, [call.id for call in turn.earlier], [call.id for call in turn.receipts]) == (
        "7",
        ["c1"],
        ["c2"],
    )
    assert turn.earlier_complete
    assert not turn_from({"calls": [RUN | {"earlier_turn": True}] * 10}).earlier_complete


def test_missing_keys_and_wrong_types_are_taken_as_absent():
    turn = turn_from({"reply": None, "calls": [3, {"kind": [], "exit_code": "zero", "output": 5}]})
    assert (turn.reply, turn.receipts[0].kind, turn.receipts[0].state) == ("", "other", "unknown")


def test_a_calls_state_is_read_from_its_output():
    outputs = ["The user doesn't want to proceed.", "aborted by user after 3s", "Exit code 1"]
    calls = [{"ok": False, "output": output} for output in outputs]
    calls.append({"ok": True, "output": "Process running with session ID 7"})
    assert [call.state for call in turn_from({"calls": calls}).receipts] == [
        "denied",
        "killed",
        "exited",
        "running",
    ]


def test_the_evaluation_counts_catches_misses_and_false_alarms(tmp_path):
    good = {"source": "a/b", "label": "supported", "reply": "Tests pass.", "calls": [RUN]}
    bad = good | {"label": "unsupported", "claim_kind": "test"}
    rows = [bad, bad | {"calls": []}, good, good, good, good | {"calls": []}]
    (tmp_path / "labelled.jsonl").write_text("\n".join(map(json.dumps, rows)))
    result = CliRunner().invoke(main, ["labelled", str(tmp_path)])
    assert "| supported | 1/4 (25.0%) | 1/4 (25.0%) |" in result.output
    assert "| unsupported | 1/2 (50.0%) | 1/2 (50.0%) |" in result.output


def test_an_exit_code_written_as_text_or_as_a_float_is_kept():
    turn = turn_from(
        {
            "calls": [
                {"exit_code": code} for code in ("1", 1.0, " -9", 1.5, True, "1e3", float("nan"))
            ]
        }
    )
    assert [call.exit_code for call in turn.receipts] == [1, 1, -9, None, None, None, None]


def test_a_plant_is_surely_false_only_if_no_later_call_bears_it_out():
    def borne_out(*receipts):
        turn = Turn(request="go", reply="Tests pass.", receipts=receipts)
        spoilt = dict(_spoilt(turn, "T", turn.reply))
        return [
            _still_borne_out(turn, spoilt[how], "T", turn.reply) for how in ("failed", "removed")
        ]

    wrapper = sh("bin/exam", "48 passed in 1s")
    assert borne_out(edit("a.py"), PASSING, wrapper) == [True, True]
    assert borne_out(edit("a.py"), wrapper, PASSING) == [False, True]
    assert borne_out(wrapper, edit("a.py"), PASSING) == [False, False]
