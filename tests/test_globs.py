import pytest

from onrecord import globs
from onrecord.errors import BadInput


@pytest.mark.parametrize(
    "typed",
    [
        "src/",
        "./src",
        "./src/",
        " src/** ",
        "src\\",
        ".\\src\\*.py",
        "src//a.py",
        "{lib,src}/",
        "docs/, src/",
        "*.{js,py}",
    ],
)
def test_a_pattern_is_read_as_people_type_it(typed):
    matches = globs.matcher([typed], "here")
    assert matches("src/a.py") and not matches("other/b.txt")


def test_what_gitignore_means_still_holds():
    matches = globs.matcher(["src/", "!src/keep.py", "\\#notes", "a\\[1\\].txt"], "here")
    assert [matches(path) for path in ("src/a.py", "src/keep.py", "#notes", "a[1].txt")] == [
        True,
        False,
        True,
        True,
    ]


@pytest.mark.parametrize(
    "typed", ["../other", "~/src", "C:\\src", "^src/.*$", "(a|b).py", "{a,b}" * 12]
)
def test_one_that_cannot_mean_what_it_seems_to_is_refused(typed):
    with pytest.raises(BadInput, match="here"):
        globs.matcher([typed], "here")


def test_only_a_pattern_that_matches_nothing_gets_a_warning():
    assert globs.unmatched(["./src", "scr/", "!src/a.py"], ["src/a.py"], "here") == [
        "here: scr/ matches no file of the project."
    ]
