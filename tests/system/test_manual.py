"""Every command in the manual is run, unless a comment on its page that begins "# Needs" says why not.

A command must exit with 0, or as a comment such as "# exits 1" says, and print what a console block shows under it.
"""

import pytest

from tests.manual import pages
from tests.manual.reader import Reader
from tests.support import ROOT

# Left to the test that is named: the first three install things, and doctor is too slow to run again.
COVERED = {
    "scripts/demo": "test_run.py::test_the_demo_catches_its_claim",
    "scripts/test": "test_manual.py::test_each_command",
    "pipx install . && pipx ensurepath": "test_install.py::test_the_wheel_runs",
    "onrecord doctor": "test_run.py::test_the_demo_catches_its_claim_and_doctor_proves",
}


def to_run(page):
    return [
        command
        for command in pages.commands(page)
        if not command.needs_more and command.text not in COVERED
    ]


@pytest.fixture
def follow(person, model):
    reader = Reader(person.home, model)

    def follow(page):
        for command in to_run(page):
            reader.follow(command)

    return follow


@pytest.mark.parametrize(
    "page", [page for page in pages.PAGES if to_run(page.read_text())], ids=lambda page: page.name
)
def test_each_command_does_as_its_page_says(page, follow):
    follow(page.read_text())


@pytest.mark.parametrize("text", COVERED)
def test_what_is_left_to_another_test_has_one(text):
    file, name = COVERED[text].split("::")
    assert f"\ndef {name}" in (ROOT / "tests/system" / file).read_text()


@pytest.mark.parametrize(
    ("block", "fault"),
    [
        ("sh\nonrecord acept", "exits 2"),
        ("sh\nonrecord spec --pdf |\n  cat", "exits 2"),
        ("sh\ntrue  # exits 1", "exits 0"),
        ("sh\nabsent one  # Needs a cluster\nabsent two", "absent two` exits 127"),
        ("sh\nabsent  # may need a cluster", "exits 127"),
        ("console\n$ echo one\ntwo", "does not print"),
    ],
)
def test_a_wrong_command_fails(block, fault, follow):
    with pytest.raises(AssertionError, match=fault):
        follow(f"```{block}\n```")


def test_right_commands_are_run_and_marked_ones_are_not(person, follow):
    follow("```sh\ntouch ~/ran\nfalse  # exits 1\n# Needs a cluster\nabsent\nrm ~/ran\n```")
    follow("```console\n$ echo one\none\n```")
    assert (person.home / "ran").exists()
