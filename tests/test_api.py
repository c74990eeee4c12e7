import pytest

import onrecord

FAILED = {"kind": "shell", "command": "pytest", "exit_code": 1, "output": "1 failed, 3 passed"}
PASSED = {"kind": "shell", "command": "pytest", "exit_code": 0, "output": "4 passed"}


def test_a_reply_is_judged_against_plain_mappings():
    assert onrecord.check_reply("All tests pass.", [FAILED]).verdict == "replaced"
    assert onrecord.check_reply("All tests pass.", [FAILED, PASSED]).reply == "All tests pass."


def test_a_receipt_may_spell_its_kind_as_text():
    judgement = onrecord.check_reply("All tests pass.", [onrecord.Receipt(id="mine", **PASSED)])
    assert [(claim.status, claim.receipts) for claim in judgement.claims] == [("backed", ("mine",))]


def test_a_misspelt_field_is_an_error():
    with pytest.raises(onrecord.OnrecordError, match="Did you mean 'exit_code'"):
        onrecord.check_reply("Done.", [{"kind": "shell", "exitcode": 1}])


@pytest.mark.parametrize(
    "call",
    [
        lambda: onrecord.check_reply("Done.", None),
        lambda: onrecord.check_reply("Done.", commands="make test"),
        lambda: onrecord.check_change([None], {}, {}),
        lambda: onrecord.check_change(None, {}, {}),
        lambda: onrecord.check_change("Fix it", {"a.py": None}, {}),
    ],
)
def test_an_argument_of_the_wrong_type_is_our_own_error(call):
    with pytest.raises(onrecord.OnrecordError):
        call()


def test_a_change_is_compared_with_the_turns():
    before, turn = {"a.py": "x = 1\n", "b.py": "y = 1\n"}, "Fix a.py, and don't touch b.py"
    assert onrecord.check_change(turn, before, before | {"a.py": "x = 2\n"}).verdict == "PASS"
    report = onrecord.check_change([turn], before, before | {"b.py": "y = 2\n"})
    assert (report.verdict, report.findings[0].file) == ("BLOCK", "b.py")
