import pytest
from hypothesis import given
from hypothesis import strategies as st

from onrecord import limits
from onrecord.trees.diff import SUBMODULE, SYMLINK, Diff, Line, MemoryTree
from onrecord.trees.linediff import differences
from onrecord.turn import Change, ChangeKind


def diff(before, after, modes=None):
    return Diff(MemoryTree(before), MemoryTree(after, modes))


def patched(old, new):
    result = list(old)
    for gone, come in reversed(list(differences(old, new))):
        result[gone.start : gone.stop] = new[come.start : come.stop]
    return result


@given(*[st.lists(st.sampled_from("abcdefg"), max_size=120)] * 2)
def test_the_differences_turn_the_old_lines_into_the_new(old, new):
    assert patched(old, new) == new


def test_a_large_file_of_repeated_lines_is_compared():
    old, new = ["a", "b"] * 20_000, ["b", "b", "a"] * 13_000
    assert patched(old, new) == new


def test_lines_keep_their_numbers():
    found = diff({"a": "one\ntwo\x0c\nthree\n"}, {"a": "zero\none\ntwo\x0c\n"})
    assert found.added("a") == (Line(1, "zero"),)
    assert found.removed("a") == (Line(3, "three"),)


def test_each_kind_of_change():
    before = {
        "same": "s",
        "edit": "1\n",
        "gone": "g\n",
        "old": "a\nb\nc\n",
        "x/bin": b"\0\0\1",
        "empty": "",
    }
    after = {
        "same": "s",
        "edit": "2\n",
        "come": "n\n",
        "new": "a\nb\nd\n",
        "y/bin": b"\0\0\1",
        "void": "",
    }
    assert diff(before, after).changes == (
        Change("come", ChangeKind.ADDED, None, 1, 0),
        Change("edit", ChangeKind.MODIFIED, None, 1, 1),
        Change("empty", ChangeKind.DELETED),
        Change("gone", ChangeKind.DELETED, None, 0, 1),
        Change("new", ChangeKind.RENAMED, "old", 1, 1),
        Change("void", ChangeKind.ADDED),
        Change("y/bin", ChangeKind.RENAMED, "x/bin"),
    )


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_encoding_and_line_ends_change_no_line(encoding):
    found = diff({"a": "café\nold\n"}, {"a": "café\r\nnew\r\n".encode(encoding)})
    assert found.added("a") == (Line(2, "new"),)
    assert found.after.search(["café"]) == ["a"]


def test_what_is_not_text_says_why():
    after = {
        "bin": b"\x89PNG\0\0",
        "big": "x" * (limits.FILE + 1),
        "link": "a",
        "sub": "1",
        "text": "x",
    }
    found = diff({}, after, {"link": SYMLINK, "sub": SUBMODULE})
    causes = {path: file.unread for path, file in found.files.items()}
    assert causes == {
        "bin": "binary",
        "big": "too large",
        "link": "symlink",
        "sub": "submodule",
        "text": None,
    }
    assert [change.path for change in found.changes if change.added] == ["text"]


def changed_lines(old, new):
    return [line.number for line in Diff(MemoryTree({"f": old}), MemoryTree({"f": new})).added("f")]


def test_a_stray_byte_changes_only_its_own_line():
    old = "naïve\n日本語\n".encode()
    assert changed_lines(old, old + b"caf\xe9\n") == [3]


def test_lines_that_differ_only_in_undecodable_bytes_differ():
    assert changed_lines(b"caf\xe9\n", b"caf\xe8\n") == [1]


def test_a_lone_carriage_return_ends_no_line():
    assert changed_lines(b"a\rb\nc\n", b"a\rb\nd\n") == [2]
