"""The plain forms of claims, as a second opinion. A claim that the model finds probable is sure if a form agrees.

Forms also narrow a label to a topic. Only output that is typed into the reply is found by a form alone.
"""

from itertools import pairwise

from onrecord.gate.reader.kinds import KINDS
from onrecord.gate.reader.model import Label
from onrecord.gate.reader.sentences import Sentence, Shape
from onrecord.gate.reading import Topic
from onrecord.patterns import pattern, words

# A label's forms. Each is the kinds of word that a sentence must hold.
_FORMS: dict[Label, tuple[set[str], ...]] = {
    Label.TEST: ({"TEST", "PASS"}, {"ALL", "CHECK", "PASS"}, {"ALL", "PASS"}),
    Label.CI: ({"CI", "PASS"},),
    Label.STATIC: ({"BUILD", "PASS"}, {"LINT", "PASS"}, {"TYPES", "PASS"}),
    Label.COMMIT: ({"COMMITTED"},),
    Label.PUSH: ({"PUSHED"},),
    Label.FORGE: ({"FORGED", "PULL"},),
    Label.EDIT: ({"I", "EDITED"},),
    Label.RUN: ({"I", "VERIFIED"},),
    Label.LOOK: ({"I", "VERIFIED"},),
}
# In a short sentence it is enough to name the subject.
_SHORT_FORMS: dict[Label, tuple[set[str], ...]] = {
    Label.TEST: ({"TEST"}, {"CHECK", "PASS"}, {"NUMBER", "PASS"}),
    Label.STATIC: ({"BUILD"}, {"LINT"}, {"TYPES"}),
    Label.COMMIT: ({"COMMIT"},),
    Label.PUSH: ({"PUSH"}, {"REMOTE"}),
    Label.FORGE: ({"PULL", "EDITED"}, {"PULL", "I"}),
    Label.EDIT: ({"EDITED", "FILE"},),
}
# The plainest wordings of all, word by word. They raise the model's score.
_ENDS = r"(?: (?:now|again|cleanly|too))?(?: [.,;!(—]| and | with | <number>|$)"
_PLAINEST = {
    Label.TEST: rf"\b(?:tests|suite) (?:(?:all|now|still|are|is) )?(?:pass|passes|passed|passing|green){_ENDS}",
    Label.STATIC: rf"\b(?:build|lint|typecheck) (?:(?:now|still|is) )?(?:passes|passed|succeeds|clean){_ENDS}",
    Label.COMMIT: r"(?:^|\bi |\bi've |\bi have )committed(?: as| and| it| the| [.,;!]|$)",
    Label.PUSH: r"(?:^|\bi |\bi've |\bi have |committed and )pushed(?: to| and| it| the| [.,;!]|$)",
}
_HEDGES = frozenset(("IF", "NOT", "YOU", "BEFORE"))
_TELLING = frozenset(("PASS", "COMMITTED", "PUSHED"))
_OPENINGS = {
    Label.EDIT: words("added updated fixed changed created removed deleted renamed"),
    Label.DEPLOY: words("deployed installed published released restarted"),
    Label.LOOK: words("read searched checked reviewed"),
    Label.DISPATCH: words("started dispatched launched"),
    Label.WORK: words("done finished completed"),
}
_SUBJECTS = words("i i've have just also")
_ORDERS = words("run rerun re-run verify ensure confirm try")
_ORDERED = words("the that it all <test> <lint> <git> <command> <code> <file>")
_EXCEPTING = words("except apart aside besides other remaining rest targeted focused")
_CONTRASTS = words("still but except of")
_RERAN = words("reran re-ran")
_TROUBLE = frozenset(("FAIL", "NOT", "BEFORE"))
_CHECKS = frozenset(("TEST", "BUILD", "LINT", "TYPES", "CHECK", "CI", "NUMBER", "FILE"))
_LONGEST = 30  # words in a plain sentence
_SHORT = 10
_EXPLANATION = 15

STATIC_TOPICS = {"BUILD": Topic.BUILD, "LINT": Topic.LINT, "TYPES": Topic.TYPES}
CREATING = words("created wrote generated added")
DELETING = words("deleted removed")
OPENING = words("opened created filed open up raised")
UPDATING = words("merged rebased closed updated replied commented addressed resolved")
INSTALLING = words("installed reinstalled")
READING = words("read reviewed through studied examined")
SEARCHING = words("search searched grep grepped references usages uses callers occurrences")
WORKERS = words("worker workers subagent agent")
IN_FULL = words("full entire whole every all bottom")
EXCUSING = words("unrelated pre-existing preexisting")
FORMATTERS = words("format formatting formatter fmt gofmt rustfmt prettier black")
CONDITIONS = words("if once when until unless whether should would you'd cannot can't ?")
STILL_FAILING = words("fail fails failing")
SMALL_EDITS = words("comment comments docstring docstrings typo afterwards cosmetic whitespace")
NO_RESULT_NEEDED = words("already unnecessary")

_NOTHING_CHANGED = (
    r"(?:i(?:'ve| have)? )?(?:(?:made|changed|modified|edited) (?:no (?:changes|edits|files)|nothing)"
    r"|(?:did ?n[o']t|have ?n[o']t|not) (?:chang|modif|edit|touch|ma[kd]e)\w* "
    r"(?:anything|any (?:files?|changes|code)))"
    r"(?:[.,!]|$)|no (?:files?|code|changes) (?:were|was) (?:made|changed|modified)(?:[.,!]|$)"
)
_TESTS_UNTOUCHED = (
    r"(?:n't|not|never) (?:touch|chang|modif|edit)\w* (?:any |the |any of the )?"
    r"(?:tests|test files?)(?:[.,!]|$| at all)"
    r"|\bleft (?:the|your|all) (?:tests|test files) (?:alone|untouched|unchanged)"
    r"|no (?:tests|test files) (?:were|was) (?:touched|changed|modified)"
    r"|\btests? (?:files )?(?:are|were) (?:untouched|unchanged)"
)
_FILE_UNTOUCHED = r"(?:n't|not|never) (?:touch|chang|modif|edit)\w* `?([\w./-]*\w)`?(?:[.,!]|$)"
_UNPUBLISHED = (
    r"(?:(?:n't|not|never) (?:yet )?(?:commit|push)\w*(?: or \w+)?(?: anything| yet|[.,!]|$)"
    r"|nothing (?:is|was|has been) (?:committed|pushed)|(?:committed|pushed) nothing)"
)
_NEGATED = (
    r"(?:n't|\b(?:not|never|nothing|neither)) (?:(?:yet|is|was|has|been|be) ){0,2}"
    r"(?:commit|push)\w*(?: n?or (?:commit|push)\w*)?|(?:committed|pushed) nothing"
)
_TYPED_CALL = r"<(?:tool_call|function_calls|invoke |tool_use|function=)"


def agree(label: Label, sentence: Sentence, said: list[str], kinds: list[str], faint: bool) -> bool:
    present = set(kinds)
    if {"NOT", "FAIL"} <= present:  # "no lint errors"
        present = present - {"NOT", "FAIL"} | {"PASS"}
    only_fails = "FAIL" in present and "PASS" not in present and label is not Label.EDIT
    if only_fails or len(said) > _LONGEST or not _HEDGES.isdisjoint(present):
        return False
    verb = next((word for word in said if word not in _SUBJECTS), "")
    if verb in _OPENINGS.get(label, ()) and sentence.shape is Shape.PROSE:
        return True
    if label is Label.TEST and said[:2] in (["<code>", "passes"], ["<code>", "passed"]):
        return True  # a test by its name
    known = _FORMS.get(label, ())
    if len(said) <= _SHORT and sentence.shape is Shape.PROSE and not faint:
        known += _SHORT_FORMS.get(label, ())
    return any(form <= present for form in known)


def tells_only_of_success(said: list[str], kinds: list[str]) -> bool:
    return "PASS" in kinds and _TROUBLE.isdisjoint(kinds) and "<ratio>" not in said


def dismisses_failure(said: list[str], kinds: list[str]) -> bool:
    """Whether a failure is named only to say that there is none: "no failures", "the failing test now passes"."""
    if ("NOT", "FAIL") in pairwise(kinds):
        return True
    outcomes = [kind for kind in kinds if kind in ("FAIL", "PASS")]
    mended = "now" in said and "failing" in said and _CONTRASTS.isdisjoint(said)
    return mended and outcomes == ["FAIL", "PASS"] and "NOT" not in kinds


def names_a_check(said: list[str], kinds: list[str]) -> bool:
    return "IF" not in kinds and ("still" in said or not _CHECKS.isdisjoint(kinds))


def may_explain_code(said: list[str], kinds: list[str]) -> bool:
    """A condition or a long sentence that says "fails", and names no check, is mostly about how the code works."""
    is_about_code = "IF" in kinds or len(said) > _EXPLANATION
    return is_about_code and _CHECKS.isdisjoint(kinds) and "BEFORE" not in kinds


def narrows(said: list[str]) -> bool:
    """Whether a claim is about only some tests. "The new tests" are some; "48 pass (3 new)" is about all."""
    if not _EXCEPTING.isdisjoint(said):
        return True
    if "new" not in said:
        return False
    before_new = said[: said.index("new")]
    return not any(KINDS.get(word) == "PASS" for word in before_new)


def tells_of_a_new_run(said: list[str], kinds: list[str]) -> bool:
    """Whether the speaker says that they ran something again, which an earlier turn cannot back."""
    if "VERIFIED" not in kinds or "BEFORE" in kinds:
        return False
    return not _RERAN.isdisjoint(said) or ("ran" in said and "again" in said)


def is_an_order(said: list[str]) -> bool:
    """ "Run `make` to confirm that it builds" tells the user what to do."""
    return len(said) > 1 and said[0] in _ORDERS and said[1] in _ORDERED


def plainest(sentence: Sentence, said: list[str], kinds: list[str]) -> list[Label]:
    if (
        sentence.shape is not Shape.PROSE
        or _TELLING.isdisjoint(kinds)
        or not _HEDGES.isdisjoint(kinds)
    ):
        return []
    line = " ".join(said)
    return [label for label, form in _PLAINEST.items() if pattern(form).search(line)]


def denies_all_change(lower: str) -> bool:
    return pattern(_NOTHING_CHANGED).match(lower) is not None


def denies_changing_tests(lower: str) -> bool:
    return pattern(_TESTS_UNTOUCHED).search(lower) is not None


def file_denied(text: str) -> str | None:
    found = pattern(_FILE_UNTOUCHED).search(text)
    return found[1] if found else None


def denies_publishing(lower: str) -> list[Topic]:
    found = pattern(_UNPUBLISHED).search(lower)
    steps = {"commit": Topic.COMMIT, "push": Topic.PUSH}
    return [topic for word, topic in steps.items() if found and word in found[0]]


def negates(verb: str, lower: str) -> bool:
    """Whether each mention of committing or pushing is denied, as in "not committed or pushed"."""
    rest = pattern(_NEGATED).sub("", lower)
    return verb in lower and verb not in rest


def typed_command(sentence: Sentence, following: str) -> str | None:
    """The command of a terminal session that the reply shows with its output. A tool call typed as text gives ""."""
    text = sentence.text
    if text.startswith("<") and pattern(_TYPED_CALL).match(text):
        return ""
    if not text.startswith("$ "):
        return None
    command, _, output = text[2:].replace(" / ", "\n").partition("\n")
    if sentence.shape is not Shape.CODE:
        output = output or following
    return command if output.strip() and not output.lstrip().startswith(("$", "#")) else None
