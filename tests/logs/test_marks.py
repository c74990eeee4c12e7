"""What a reader says of a turn's record: rows that were replayed, and turns that a notice began."""

from onrecord.logs import files
from tests.logs import rows


def turns(tmp_path, listed):
    (path := tmp_path / "log.jsonl").write_text(rows.jsonl(listed))
    return [logged.turn for logged in files.turns_in(files.identify(path))]


def test_replayed_rows_are_no_new_turn(tmp_path):
    turn = [rows.user("Run the tests."), rows.assistant("All tests pass.")]
    first = [row | {"uuid": f"a{at}"} for at, row in enumerate(turn)]
    again = [row | {"uuid": f"b{at}"} for at, row in enumerate(turn)]
    assert len(turns(tmp_path, first + first)) == 1
    assert len(turns(tmp_path, first + again)) == 2


def test_a_turn_that_a_notice_began_is_marked(tmp_path):
    notice = (
        "<task-notification><task-id>t1</task-id><status>completed</status></task-notification>"
    )
    said = [
        rows.user("Watch CI."),
        rows.assistant("Watching."),
        rows.user(notice),
        rows.assistant("Green."),
    ]
    found = turns(tmp_path, [*said, rows.user("Thanks."), rows.assistant("Welcome.")])
    assert [turn.unprompted for turn in found] == [False, True, False]
