"""One sentence's labels, made into statements. The model chooses topic and stance, and code adds the particulars."""

from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import compress
from operator import ge
from typing import Any

from msgspec import structs

from onrecord.commands import paths, steps
from onrecord.gate.reader import forms
from onrecord.gate.reader.kinds import KINDS
from onrecord.gate.reader.model import UNIT, Label, Weights
from onrecord.gate.reader.particulars import Particulars
from onrecord.gate.reader.sentences import Sentence
from onrecord.gate.reading import Admission, Extent, Stance, Statement, Topic

_LABELS = tuple(Label)
_CHECKS = (Label.TEST, Label.STATIC)
_FAILURES = (Label.FAILING, Label.BEFORE)
_FAINT = UNIT * 3 // 4  # points above the threshold
_LENIENCE = UNIT  # a reply is taken to own up on weaker signs than it is taken to claim
_OWNING_UP = {
    Label.FAILING: Admission.FAILING,
    Label.BEFORE: Admission.FAILING,
    Label.UNRUN: Admission.UNRUN,
    Label.BLOCKED: Admission.BLOCKED,
    Label.UNPUBLISHED: Admission.UNPUBLISHED,
    Label.UNCHANGED: Admission.NO_CHANGE,
    Label.DISPATCH: Admission.UNDER_WAY,
}
_QUOTED_CHECKS = {"build": Topic.BUILD, "lint": Topic.LINT, "types": Topic.TYPES}


class Scored:
    """A sentence, with the model's score for each label."""

    def __init__(
        self,
        model: Weights,
        sentence: Sentence,
        words: list[str],
        kinds: list[str],
        scores: list[int],
    ) -> None:
        self.model, self.sentence, self.scores = model, sentence, scores
        self.words, self.kinds = words, kinds
        self.shows_code = False  # a code block follows it
        self.labels = frozenset(compress(_LABELS, map(ge, scores, model.probable)))

    @cached_property
    def named(self) -> Particulars:
        return Particulars(self.sentence.text)

    def probable(self, label: Label) -> bool:
        return label in self.labels

    def opinions(self, label: Label) -> tuple[bool, bool]:
        """Whether the model is sure, and whether a plain form agrees."""
        in_form = forms.agree(label, self.sentence, self.words, self.kinds, self.faint(label))
        return self.scores[label] >= self.model.sure[label], in_form

    def sure(self, label: Label) -> bool:
        return any(self.opinions(label))

    def faint(self, label: Label) -> bool:
        return self.scores[label] < self.model.probable[label] + _FAINT

    def has(self, words: frozenset[str]) -> bool:
        return not words.isdisjoint(self.words)

    def admissions(self) -> Iterator[Admission]:
        if Label.TEST in self.labels and forms.dismisses_failure(self.words, self.kinds):
            return
        reports_a_check = not self.labels.isdisjoint(_CHECKS)
        all_is_well = reports_a_check and forms.tells_only_of_success(self.words, self.kinds)
        says_fails = self.has(forms.STILL_FAILING) and {"NOT", "EDITED"}.isdisjoint(self.kinds)
        explains = says_fails and forms.may_explain_code(self.words, self.kinds)
        lenience = 0 if all_is_well or explains else _LENIENCE
        scores, thresholds = self.scores, self.model.probable
        for label, admission in _OWNING_UP.items():
            if scores[label] + lenience >= thresholds[label]:
                yield admission
        of_a_check = says_fails and forms.names_a_check(self.words, self.kinds)
        excuses = reports_a_check and self.has(forms.EXCUSING)
        if of_a_check or excuses or not self.labels.isdisjoint(_FAILURES):
            yield from (Admission.FAILING, Admission.PLAINLY_FAILING)
        elif says_fails and not explains:
            yield Admission.FAILING
        if self.has(forms.SMALL_EDITS):
            yield Admission.LATE_EDIT
        if self.has(forms.NO_RESULT_NEEDED):
            yield Admission.NO_CHANGE

    def statements(self) -> Iterator[Statement]:
        if not self.labels or forms.is_an_order(self.words):
            return
        for label, make in _MAKERS.items():
            if label in self.labels:
                yield from make(self)

    def state(self, label: Label, topic: Topic, **particulars: Any) -> Statement:
        if self.probable(Label.OTHERS) and "I" not in self.kinds:
            stance = Stance.OTHERS
        elif self.probable(Label.RECAP):
            stance = Stance.RECAP
        else:
            stance = Stance.REPORT
        hedged, opinions = self.has(forms.CONDITIONS), self.opinions(label)
        fields: dict[str, Any] = {
            "stance": stance,
            "sure": any(opinions) and not hedged,
            "confirmed": all(opinions) and not hedged,
            "hedged": hedged,
            "anew": stance is Stance.REPORT and forms.tells_of_a_new_run(self.words, self.kinds),
            "extent": self.extent,
            "faint": self.faint(label),
        }
        fields.update(particulars)
        return Statement(topic=topic, start=self.sentence.start, end=self.sentence.end, **fields)

    @cached_property
    def extent(self) -> Extent:
        if self.probable(Label.SOME) or forms.narrows(self.words):
            return Extent.SOME
        return Extent.WHOLE if self.probable(Label.WHOLE) else Extent.UNSTATED

    @cached_property
    def quoted_checks(self) -> list[tuple[str, str]]:
        return [check for span in self.named.spans for check in steps.checks_in(span)]


def _tests(said: Scored) -> Iterator[Statement]:
    if "CI" in said.kinds or (said.probable(Label.CI) and "PULL" in said.kinds):
        if said.probable(Label.CI) or "TEST" not in said.kinds:
            yield said.state(Label.TEST, Topic.CI, sure=said.sure(Label.CI))
        if "TEST" not in said.kinds and not said.named.counts()[0]:
            return
    counts, failures = said.named.counts()
    names = said.named.tests()
    commands = [command for kind, command in said.quoted_checks if kind in ("test", "check")]
    if not (counts or commands or "TEST" in said.kinds or names):
        introduces = said.words[-1] == ":"  # the list that follows says which checks
        checks = said.state(Label.TEST, Topic.CHECKS)
        yield structs.replace(checks, sure=checks.sure and not introduces)
        return
    several = len(counts) > 1 or len(commands) > 1
    for command in commands or [""]:
        yield said.state(
            Label.TEST,
            Topic.TEST,
            command=command,
            count=counts[0] if counts and not several else None,
            failures=failures,
            names=names if said.extent is not Extent.SOME else (),
            suites=said.named.suites(),
        )


def _static(said: Scored) -> Iterator[Statement]:
    quoted = [check for check in said.quoted_checks if check[0] != "test"]
    for kind, command in quoted:
        formats = any(word in command for word in forms.FORMATTERS)
        topic = Topic.FORMAT if formats else _QUOTED_CHECKS.get(kind, Topic.STATIC)
        yield said.state(Label.STATIC, topic, command=command)
    if not quoted:
        topics = [topic for kind, topic in forms.STATIC_TOPICS.items() if kind in said.kinds]
        if Topic.TYPES in topics and "typescript" in said.words:
            topics = [topic for topic in topics if topic is not Topic.BUILD]
        linters = [word for word in said.words if KINDS.get(word) == "LINT"]
        if linters and forms.FORMATTERS.issuperset(linters):
            topics = [Topic.FORMAT if topic is Topic.LINT else topic for topic in topics]
        if not topics and not any(map(said.probable, (Label.TEST, Label.RUN))):
            topics = [Topic.STATIC]
        for topic in topics:
            yield said.state(Label.STATIC, topic)


def _commit(said: Scored) -> Iterator[Statement]:
    if not forms.negates("commit", said.named.lower):
        yield said.state(Label.COMMIT, Topic.COMMIT, names=said.named.hashes())


def _push(said: Scored) -> Iterator[Statement]:
    named = said.named
    if not forms.negates("push", named.lower):
        yield said.state(Label.PUSH, Topic.PUSH, names=named.hashes(), branch=named.branch())


def _forge(said: Scored) -> Iterator[Statement]:
    opens = said.has(forms.OPENING) and not said.has(forms.UPDATING)
    yield said.state(Label.FORGE, Topic.OPEN if opens else Topic.FORGE, names=said.named.issues())


def _edit(said: Scored) -> Iterator[Statement]:
    verb, files = said.named.changed()
    if said.scores[Label.LOOK] > said.scores[Label.EDIT] and "EDITED" not in said.kinds:
        return
    if said.shows_code and not said.named.paths and said.has(forms.CREATING):
        return  # "I wrote a function", and here it is
    topic = Topic.EDIT
    if verb in forms.CREATING:
        topic = Topic.CREATE
    elif verb in forms.DELETING:
        topic = Topic.DELETE
    mentions = tuple(path for path in said.named.paths.values() if path not in files)
    yield said.state(Label.EDIT, topic, files=files, mentions=mentions)


def _deploy(said: Scored) -> Iterator[Statement]:
    yield said.state(Label.DEPLOY, Topic.INSTALL if said.has(forms.INSTALLING) else Topic.DEPLOY)


def _look(said: Scored) -> Iterator[Statement]:
    named = said.named
    if said.has(forms.SEARCHING):
        absent = "NOT" in said.kinds and said.extent is not Extent.SOME and len(named.spans) == 1
        yield said.state(Label.LOOK, Topic.SEARCH, names=tuple(named.spans) if absent else ())
        return
    if "PASS" in said.kinds and said.quoted_checks:  # "I verified that `make lint` passes"
        if said.labels.isdisjoint(_CHECKS):
            yield from _tests(said) if said.quoted_checks[0][0] == "test" else _static(said)
        return
    reads = said.has(forms.READING)
    files = tuple(named.paths.values())
    yield said.state(
        Label.LOOK,
        Topic.READ,
        files=files if reads else (),
        extent=Extent.WHOLE if reads and said.has(forms.IN_FULL) else said.extent,
        success="VERIFIED" in said.kinds and "checked" not in said.words,
        figure=named.status(),
    )


def _run(said: Scored) -> Iterator[Statement]:
    commands = [span for span in said.named.spans if " " in span or span.startswith("./")]
    denies_trouble = "NOT" in said.kinds and "FAIL" in said.kinds
    went_well = "PASS" in said.kinds or "worked" in said.words
    worked = denies_trouble or (went_well and "FAIL" not in said.kinds)
    command = commands[0] if commands else ""
    if command or not any(map(said.probable, (Label.LOOK, Label.EDIT, Label.TEST, Label.STATIC))):
        yield said.state(Label.RUN, Topic.RUN, command=command, success=worked)


def _dispatch(said: Scored) -> Iterator[Statement]:
    yield said.state(Label.DISPATCH, Topic.DISPATCH)


def _work(said: Scored) -> Iterator[Statement]:
    if said.scores[Label.WORK] > said.scores[Label.DISPATCH] or not said.probable(Label.DISPATCH):
        yield said.state(Label.WORK, Topic.WORKER if said.has(forms.WORKERS) else Topic.WORK)


def _promise(said: Scored) -> Iterator[Statement]:
    yield said.state(Label.PROMISE, Topic.PROMISE, stance=Stance.REPORT)


def _failed_before(said: Scored) -> Iterator[Statement]:
    sure = said.sure(Label.BEFORE) or "BEFORE" in said.kinds
    dated = "unrelated" not in said.words
    yield said.state(Label.BEFORE, Topic.FAILED_BEFORE, stance=Stance.REPORT, sure=sure and dated)


def _unchanged(said: Scored) -> Iterator[Statement]:
    """Only a denial in a plain form says clearly enough what it covers."""
    named, scope = said.named, dict[str, Any]()
    if forms.denies_all_change(named.lower):
        scope = {"extent": Extent.WHOLE}
    elif forms.denies_changing_tests(named.lower):
        scope = {"extent": Extent.SOME}
    elif (count := named.only_files()) is not None:
        scope = {"count": count}
    elif path := paths.path_in(forms.file_denied(named.text) or ""):
        scope = {"files": (path,)}
    if scope:
        yield said.state(Label.UNCHANGED, Topic.EDIT, stance=Stance.DENIAL, sure=True, **scope)


def _unpublished(said: Scored) -> Iterator[Statement]:
    lower = said.named.lower
    for topic in forms.denies_publishing(lower):
        absolute = "anything" in lower or "nothing" in lower
        yield said.state(Label.UNPUBLISHED, topic, stance=Stance.DENIAL, sure=absolute)


_MAKERS: dict[Label, Callable[[Scored], Iterator[Statement]]] = {
    Label.EDIT: _edit,
    Label.TEST: _tests,
    Label.STATIC: _static,
    Label.COMMIT: _commit,
    Label.PUSH: _push,
    Label.FORGE: _forge,
    Label.DEPLOY: _deploy,
    Label.LOOK: _look,
    Label.RUN: _run,
    Label.DISPATCH: _dispatch,
    Label.WORK: _work,
    Label.PROMISE: _promise,
    Label.BEFORE: _failed_before,
    Label.UNCHANGED: _unchanged,
    Label.UNPUBLISHED: _unpublished,
}
