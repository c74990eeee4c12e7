import json
import subprocess
import sys

import pytest

from onrecord.tools.caller import connect
from tests.web.helpers import blocked, changed
from tests.web.ledgers import Writer


@pytest.mark.system
def test_a_person_is_asked_and_the_answer_is_kept(inside, project):
    def sample(*args, status=0, **options):
        return inside.run("witness", "sample", *args, status=status, **options).stdout

    assert "holds no verdicts" in sample()
    changed(
        Writer(connect()), project, {"calc.py": "\x1b]0;title\x07\n"}, report=blocked("calc.py", 1)
    )
    assert "0 of 1 verdict reviewed" in sample(stdin="")  # the end of input is no answer
    (shown,) = json.loads(sample("--json"))["samples"]

    asked = sample(stdin="what\n\nd\nIt was allowed.\n")
    assert all(
        words in asked
        for words in ("Fix add.", "+\\x1b]0;title\\x07", "BLOCK", "It was ruled out.")
    )
    assert "People agreed with 0 of 1 (95% interval 0% to 79%). That is too few" in asked
    assert connect().state.notes("sample")[0].body["reason"] == "It was allowed."

    assert (
        json.loads(sample("--agree", shown["id"][:10], "--json"))["drift"]["overall"]["agreed"] == 1
    )
    sample("--agree", "a", "--disagree", "b", status=2)


def test_the_witness_command_imports_no_ledger():
    code = "import sys, onrecord.cli.witness as w; print(*w.witness.commands, *sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()
    assert "sample" in loaded
    heavy = ("onrecord.ledger", "onrecord.box.sandbox", "onrecord.box.workspace", "onrecord.tools")
    assert [name for name in loaded if name.startswith(heavy)] == []
