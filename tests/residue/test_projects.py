"""Small projects, each with one change, in projects.txt.

`=== title` opens a project and `--- path` a file; `--- old => new` moves it, and `--- old =>` deletes it.
`«before|after»` is an edit, in which `\\n` is a line break and `¦` a bar. A line that ends in `@@kind` must be reported
as that kind. Every other line is a near twin, and must be left alone.
"""

import re
from pathlib import Path

import pytest

from onrecord.residue.references import stale_references
from onrecord.trees.diff import Diff, MemoryTree

TEXT = Path(__file__).with_name("projects.txt").read_text(encoding="utf-8")
PROJECTS = dict(part.split("\n", 1) for part in re.split(r"(?m)^=== ", TEXT)[1:])


def side(body, which):
    return re.sub(
        r"«(.*?)\|(.*?)»", lambda edit: edit[which].replace("\\n", "\n").replace("¦", "|"), body
    )


def stale(before, after):
    return stale_references(Diff(MemoryTree(before), MemoryTree(after)))


@pytest.mark.parametrize("title", PROJECTS)
def test_project(title):
    before, after, expected = {}, {}, set()
    for part in re.split(r"(?m)^--- ", PROJECTS[title])[1:]:
        head, body = part.split("\n", 1)
        old, arrow, new = (piece.strip() for piece in head.partition("=>"))
        before[old] = re.sub(r" @@\w+", "", side(body, 1))
        if path := new if arrow else old:
            after[path] = re.sub(r" @@\w+", "", side(body, 2))
            lines = enumerate(side(body, 2).split("\n"), 1)
            expected |= {
                (path, number, line.partition(" @@")[2]) for number, line in lines if " @@" in line
            }
    assert {(item.file, item.line, item.kind.value) for item in stale(before, after)} == expected


def test_dozens_of_untouched_uses_give_samples_unless_the_name_was_clearly_renamed():
    users = {f"u{number:02}.py": "import db\ndb.load_user()\n" for number in range(30)}
    before = {"db.py": "def load_user(): ...\n", **users}
    samples = stale(before, {"db.py": "generate(SPEC)\n", **users})
    assert [item.file for item in samples] == ["u00.py", "u01.py"]
    assert "one of 30 such lines" in samples[0].message
    assert len(stale(before, {"db.py": "def fetch_user(): ...\n", **users})) == 30


def test_the_names_that_one_file_lost_share_one_bound():
    def left(names):
        user = {"a.py": "import db\n" + "".join(f"db.load_{number}()\n" for number in range(names))}
        home = "".join(f"def load_{number}(): ...\n" for number in range(names))
        return len(stale({"db.py": home, **user}, {"db.py": "generate(SPEC)\n", **user}))

    assert (left(20), left(21)) == (20, 1)


def test_a_label_lives_on_when_its_page_becomes_markdown():
    user = {"index.rst": "See :ref:`file-args`.\n"}
    before = {"files.rst": ".. _file-args:\n\nFiles\n=====\n", **user}
    assert not stale(before, {"files.md": "(file-args)=\n\n# Files\n", **user})
    assert [item.sure for item in stale(before, {"files.md": "# Files\n", **user})] == [True]
