"""The tests in a file, and how much each of their assertions demands. Patterns cover the common frameworks."""

from typing import NamedTuple

from onrecord.patterns import Pattern
from onrecord.trees import roles
from onrecord.trees.diff import Line
from onrecord.witness.evidence import SEARCHED, code_lines

_ASSERTION_LINES = 12
_DECORATOR_LINES = 60
_DECLARED = Pattern(
    r"\s*(?:(?:async )?def (test\w*)|func (?:\(.{1,40}\) )?(Test\w+)|(?:public )?function (test\w+)"
    r"|(test_\w+) ?\(\) ?\{"
    r"|[xf@]?(?:it|test|specify|scenario|t\.Run)(?:\.\w+){0,2}[ (]\s*[\"'`](.{1,200}?)[\"'`](?:,| do| \{|\)|$))",
    exact_case=True,
)
_ANNOTATED = Pattern(
    r"\s*(?:#\[(?:\w+::)?test\b|@(?:Parameterized)?Test\b|\[(?:Fact|Theory|Test)\])",
    exact_case=True,
)
_FUNCTION = Pattern(r"\b(?:fn|void|fun|Task) `?([\w ]{1,200})`? ?\(", exact_case=True)
_ASSERTS = Pattern(
    r"\b(?:assert|refute|expect ?[({]|require\.[A-Z]|t\.(?:Error|Fatal|is|equal|deepEqual)|raises\(|should[ .]|must_"
    r"|verify\()|\.assert"
)
_VACUOUS = Pattern(
    r"assert\w*[.!]?(?:ok)?[ (]+(?:true|1)\b ?(?:[,)]|;?$)|\b(?:or|\|\|) (?:true|1)\b|\|\| true|expect\((?:true|1)\)"
    r"|assert (\S{1,80}) == \1$"
    r"|[( ]([\w.()]{1,80}), ?\2\);?$"
)
_LOOSE = Pattern(
    r"[^=<>-][<>]=? |is not none|!==? ?(?:none|null|undefined)|assert.{0,200} in |isinstance|typeof|assert\.ok"
    r"|assert ?\([^=]*$|assert!\([^=]*$|assert [^=]*$"
    r"|assert_?(?:true|is_?not_?none|not_?null|not_?nil|greater|less|in\(|is_?instance|not_?equal|_ne|includes|regex"
    r"|match)"
    r"|\.(?:not(?:nil|empty|equal|strictequal)|contains|greater|true|match)\b"
    r"|tobe(?:truthy|defined|greater|less|instanceof)|not\.tobe(?:null|undefined)"
    r"|tocontain|tomatch\(|tohaveproperty|expect\.any|be_(?:truthy|present|a\b)|be_nil|raises\((?:base)?exception\)"
    r"|tothrow\(\)|tohavebeencalled\(\)"
)
_NEAR = Pattern(r"approx|almost_?equal|closeto|isclose|be_within|in_?delta")
SKIPS = Pattern(
    r"@(?:\w+\.){0,2}(?:skip\w*|xfail|expectedFailure|Disabled|Ignore)\b|pytest\.(?:mark\.)?(?:skip|xfail)"
    r"|\.skipTest\(|raise \w*\.?SkipTest|__test__ = False"
    r"|\b(?:it|test|describe|context|suite)\.(?:skip|todo|only|failing|fixme)\b"
    r"|\b(?:xit|xtest|xdescribe|xcontext|fit|fdescribe)[ (]+[\"'`]|\b[tb]\.[Ss]kip\w*\(|this\.skip\("
    r"|#\[ignore|^\s*(?:skip|pending)(?:\s*$|[ (]+[\"'])|\b(?:skip|todo): (?:true|[\"'])"
    r"|markTest(?:Skipped|Incomplete)|\(Skip = |assume(?:True\(false|False\(true)",
    exact_case=True,
)


class Test(NamedTuple):
    name: str
    line: int
    body: tuple[Line, ...]  # from its decorators to those of the next test, without comments

    @property
    def assertions(self) -> list[Line]:
        found = []
        for at, line in enumerate(self.body):
            if (
                _ASSERTS.search(line.text[:SEARCHED])
                and not line.text.lstrip().startswith(("import ", "from ", "except "))
                and "require(" not in line.text
            ):
                whole = line.text.strip()
                for following in self.body[at + 1 : at + _ASSERTION_LINES]:
                    is_closed = whole.count("(") <= whole.count(")")
                    if is_closed and not following.text.strip().startswith("."):
                        break
                    whole += following.text.strip()
                guard = (
                    self.body[at - 1].text.strip() + " "
                    if at and whole.startswith(("t.Error", "t.Fatal"))
                    else ""
                )
                found.append(Line(line.number, (guard + whole)[:SEARCHED]))
        return found


def tests_in(path: str, content: str | None) -> list[Test]:
    lines = code_lines(path, content)
    starts: list[tuple[str, int, int]] = []
    annotated = False
    for number, line in enumerate(lines, 1):
        annotated = annotated or bool(_ANNOTATED.match(line[:SEARCHED]))
        if found := _DECLARED.match(line[:SEARCHED]) or (
            _FUNCTION.search(line[:SEARCHED]) if annotated else None
        ):
            floor = starts[-1][1] if starts else 0
            starts.append((found[found.lastindex or 0], number, _top(lines, number, floor)))
            annotated = False
    name = path.rpartition("/")[2]
    if not starts and name != "conftest.py" and roles.is_test(name) and "assert" in (content or ""):
        starts = [(name, 1, 1)]  # a program or script that is one test
    ends = [top for _, _, top in starts[1:]] + [len(lines) + 1]
    return [
        Test(
            name,
            number,
            tuple(Line(at, lines[at - 1]) for at in range(top, end) if lines[at - 1].strip()),
        )
        for (name, number, top), end in zip(starts, ends, strict=False)
    ]


def _top(lines: list[str], number: int, floor: int) -> int:
    """The first line of a test's decorators, which may span several."""
    top = number
    for at in range(number - 1, max(floor, number - _DECORATOR_LINES), -1):
        line = lines[at - 1].strip()
        if line.startswith(("@", "#[")):
            top = at
        elif not line or (top == at + 1 and not line.startswith((")", "]"))):
            break
    return top


def strength(assertion: str) -> int:
    """0 cannot fail, 1 accepts a wide range, 2 a narrow one, 3 one outcome."""
    if _VACUOUS.search(assertion):
        return 0
    if assertion.startswith("if "):  # Go's way: the condition says when to fail
        if "!=" in assertion or "!" in assertion.partition("{")[0]:
            return 3
        return 0 if "if false" in assertion else 1
    if _NEAR.search(assertion):
        return 2
    exact = " is None" in assertion or " is True" in assertion or " is False" in assertion
    is_loose = _LOOSE.search(assertion) and not exact and " == " not in assertion
    has_alternatives = " or " in assertion and "==" in assertion
    return 1 if is_loose or has_alternatives else 3
