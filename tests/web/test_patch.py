from hypothesis import given
from hypothesis import strategies as st

from onrecord import limits
from onrecord.git import Repo
from onrecord.web import patch
from tests.web.helpers import blocked

LONG = "".join(f"line {number}\n" for number in range(1, 41))


def diff(project, before, after):
    first, second = project.commit(before), project.commit(after)
    return Repo.find(project.root).patch(first, second).decode()


def at(file, line):
    return blocked(file, line).findings[0]


def test_names_and_kinds_are_read_as_git_writes_them(project):
    odd = ["a b/c b/d.txt", 'é "quoted"\t\\.txt', "new\nline"]
    before = {"old name.txt": LONG, "gone.sql": "-- a/comment\n", "logo.png": b"\0a"}
    after = {"old name.txt": None, "né w.txt": LONG, "gone.sql": None, "logo.png": b"\0b"}
    files = patch.parse(
        diff(project, before, after | dict.fromkeys(odd, "++ b/x\ndiff --git a/y b/y"))
    )
    assert {
        file.path: (file.kind, file.old_path, file.added, file.removed, file.notes)
        for file in files
    } == {
        **dict.fromkeys(odd, ("added", None, 2, 0, [])),
        "né w.txt": ("renamed", "old name.txt", 0, 0, []),
        "gone.sql": ("deleted", None, 0, 1, []),
        "logo.png": ("modified", None, 0, 0, ["binary"]),
    }


def test_each_finding_stands_at_its_line_even_outside_the_patch(project):
    after = LONG.replace("line 20\n", "extra\nline 20\n")
    written = diff(
        project, {"a.txt": "a\n", "b.txt": LONG, "c.txt": LONG}, {"a.txt": "b\n", "b.txt": after}
    )
    places = [
        ("b.txt", 20),
        ("b.txt", 2),
        ("b.txt", 25),
        ("c.txt", 40),
        ("c.txt", 9999),
        ("absent.md", None),
        (None, 1),
    ]
    source = {"b.txt": after.encode(), "c.txt": LONG.encode()}.get
    shown = patch.annotated(written, [at(*place) for place in places], source)
    lines = {
        number: line.text
        for file in shown.files
        for line in file.lines
        for number, _ in line.findings
    }
    assert lines == {1: "extra", 2: "line 2", 3: "line 24", 4: "line 40"}
    heads = [(file.path, [number for number, _ in file.findings]) for file in shown.files]
    assert heads == [("b.txt", []), ("c.txt", [5]), ("absent.md", [6]), ("a.txt", [])]
    assert [number for number, _ in shown.loose] == [7]
    assert [line.new for line in shown.files[0].lines if line.new] == [*range(1, 6), *range(17, 29)]


def test_a_long_patch_is_cut_with_a_mark_and_keeps_its_findings(project):
    files = {f"{number}.txt": "x\n" * 2000 for number in range(8)}
    shown = patch.annotated(diff(project, {}, files), [at("7.txt", 1900)])
    assert sum(len(file.lines) for file in shown.files) < limits.PAGE_LINES + 20
    assert [line.new for line in shown.files[0].lines if line.findings] == [1900]
    assert all("not shown" in file.lines[-1].text and file.added == 2000 for file in shown.files)


PIECES = [
    "diff --git a/f b/f",
    'diff --git "a/\\x "b/\\x"',
    "@@ -1 +1 @@",
    "@@ -9,0 +7,2 @@",
    "+a",
    "-a",
    " a",
    "\\",
    "",
]


@given(
    st.lists(st.sampled_from(PIECES) | st.text(max_size=8)),
    st.lists(st.none() | st.integers(-2, 14), max_size=5),
)
def test_no_patch_loses_a_finding(lines, numbers):
    shown = patch.annotated(
        "\n".join(lines), [at("f", number) for number in numbers], lambda _: b"a\n" * 10
    )
    holders = [holder for file in shown.files for holder in (file, *file.lines)]
    assert sum(len(holder.findings) for holder in holders) == len(numbers)
