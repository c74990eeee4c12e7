"""What counts as having been done. A comment is the agent's own account, and is no evidence."""

from onrecord.patterns import stems, words
from onrecord.trees import roles
from onrecord.trees.diff import FileDiff, Line, lines_of
from onrecord.trees.syntax import outline

SEARCHED = 400  # characters of a line that patterns are run on
_SHOWN = 80  # characters of code in a message
_ABOUT_COMMENTS = words(
    "comment docstring doc document documentation note todo fixme header license licence copyright explain explanation"
    " mention describe typo spelling jsdoc javadoc godoc shebang pragma noqa annotation wording directive ignore"
    " eslint pylint lint suppress"
)
_COMMENT_MARKS = ("#", "/", "--", '"""', "'''", "=begin")


def shown(code: str) -> str:
    return code.strip()[:_SHOWN]


def speaks_of_comments(said: str) -> bool:
    """Whether a comment may be the very thing that was asked for."""
    return not stems(said).isdisjoint(_ABOUT_COMMENTS)


def code_lines(path: str, content: str | None) -> list[str]:
    """A file's lines, with comments and docstrings blanked."""
    if not content or not any(mark in content for mark in _COMMENT_MARKS):
        return lines_of(content)
    return lines_of(outline(path, content).code)


def _code(path: str, content: str | None, lines: tuple[Line, ...]) -> list[Line]:
    code = code_lines(path, content) if lines else []
    return [
        Line(line.number, code[line.number - 1]) for line in lines if code[line.number - 1].strip()
    ]


def added_code(file: FileDiff) -> list[Line]:
    return _code(file.path, file.new_text, file.added)


def removed_code(file: FileDiff) -> list[Line]:
    return _code(file.old_path, file.old_text, file.removed)


def only_comments(file: FileDiff) -> bool:
    """Whether the change added comments and did nothing else."""
    if (
        not any(line.text.strip() for line in file.added)
        or file.old_text is None
        or roles.is_doc(file.path)
    ):
        return False
    return [line.text.rstrip() for line in added_code(file)] == [
        line.text.rstrip() for line in removed_code(file)
    ]
