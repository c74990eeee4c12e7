"""The exact things that a claim names: files, hashes, numbers, counts and commands. Code takes these, not the model."""

from functools import cached_property
from itertools import islice

from onrecord.commands import paths
from onrecord.gate.reader.features import LONGEST
from onrecord.gate.reader.kinds import KINDS
from onrecord.patterns import pattern, words

_WORD = (
    r"(?a)`[^`]*+`|\[[^][]*+\]\([^()]*+\)|\"[^\"]*+\"|https?://[^\s)>*]++|#\d++"
    r"|[./~]{0,3}\w++(?>(?:[./'@+:-]{1,3}+\w++)*)/?|[,;:(—|]"
)
_HASH = r"(?a)(?<![\w-])(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{7,40}(?![\w-])"
_ISSUE = r"(?:#|/pull/|/issues/|/merge_requests/)(\d{1,9})\b"
_NUMBER = r"(?<![\w#.,/:+-])(\d{1,3}(?:,\d{3})+|\d{1,9})"
_PASSING = (
    rf"(?a){_NUMBER}(?:/(\d[\d,]{{0,9}})\b(?! (?:files|suites|checks|packages))"
    r"|(?: of (\d+))?(?:(?: (?!files?|suites?|fail|skip)[a-z-]+){0,2}? (?:tests|specs|examples)"
    r"| (?:test|pass(?:ed|ing)?))\b"
    r"(?! (?:files?|suites?|fail|skip|still fail))| ?[个個件개项](?!文件|ファイル|파일| ?失[败敗]))"
    r"|\btests? \((\d{1,9})\)"
)
_FAILING = rf"(?a){_NUMBER}(?: [a-z-]+){{0,2}}? fail|{_NUMBER} errors?\b"
_ONLY_FILES = r"\b(?:only|just) (?:\w+ ){0,2}?(\w+) files?\b"
_STATUS = r"\b(?:return(?:s|ed)|responds with|answers|gives|HTTP|status(?: code)?)(?: an?| HTTP)? `?([1-5]\d\d)\b"
_SPELT = {"one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "single": 1}
_FILLERS = words("a an the new both also file files old unused directory folder of all")
_PLACES = words("to in into from at as")
_JOINS = words(", and")
_SUITES = words("integration e2e end-to-end acceptance smoke")
_MOST_NAMES = 20
_NEAR = 3  # words between a verb and its file


class Particulars:
    def __init__(self, sentence: str) -> None:
        self.text = sentence[:LONGEST].replace("**", "")
        self.lower = self.text.lower()

    @cached_property
    def _words(self) -> list[str]:
        found: list[str] = pattern(_WORD).findall(self.text)
        return [word if word.isalpha() else _unlinked(word) for word in found]

    @cached_property
    def spans(self) -> list[str]:
        """What stands between backticks."""
        return pattern("`([^`]++)`").findall(self.text)[:_MOST_NAMES]

    @cached_property
    def paths(self) -> dict[int, str]:
        """Each file or folder, by its place among the words."""
        found = {}
        for at, word in enumerate(self._words):
            is_prose = word.isalpha() and word.islower()
            if not is_prose and (path := _path(word)):
                found[at] = path
        return dict(islice(found.items(), _MOST_NAMES))

    def changed(self) -> tuple[str, tuple[str, ...]]:
        """The files that are plainly said to have changed, and the verb that says so."""
        verb, targets, last = "", dict[int, str](), -1
        for at, path in self.paths.items():
            before = [word.lower() for word in self._words[last + 1 : at]]
            lead = [word for word in before if word not in _FILLERS]
            if targets and before[-1:] == ["the"] and self._qualifies(at):
                pass  # "in `a.sh`, rewrote the `b.json` generation"
            elif lead and KINDS.get(lead[-1]) == "EDITED":
                verb = verb or lead[-1]
                targets[at] = path
            elif last in targets and len(lead) == 1 and lead[0] in _PLACES:
                del targets[last]  # "added `a.lock` to `.gitignore`"
                verb, targets[at] = "", path
            elif (last in targets and lead and _JOINS.issuperset(lead)) or _points_at(before, last):
                targets[at] = path
            last = at
        return verb, tuple(targets.values())

    def _qualifies(self, at: int) -> bool:
        """Whether a name only describes the word after it."""
        following = "".join(self._words[at + 1 : at + 2])
        return following.isalpha() and following not in _FILLERS | _PLACES | _JOINS

    def hashes(self) -> tuple[str, ...]:
        return hashes_in(self.text)[:_MOST_NAMES]

    def issues(self) -> tuple[str, ...]:
        return issues_in(self.text)[:_MOST_NAMES]

    def tests(self) -> tuple[str, ...]:
        return tuple(pattern(r"\b(?:test_\w++|Test[A-Z]\w++)(?![./])").findall(self.text))

    def suites(self) -> tuple[str, ...]:
        if not any(suite in self.lower for suite in _SUITES):
            return ()
        return tuple(word for word in map(str.lower, self._words) if word in _SUITES)

    def branch(self) -> str | None:
        found = pattern(r"\b[Pp]ushed(?: up)? to `([\w./-]++)`").search(self.text)
        return found[1] if found else None

    def counts(self) -> tuple[list[int], int | None]:
        """The numbers of tests that are said to pass, and the number said to fail."""
        prose = pattern("`[^`]*+`").sub("", self.lower)
        if not any(map(str.isdigit, prose)):
            return [], None
        failing = pattern(_FAILING).search(prose)
        failures = _number(failing[1] or failing[2]) if failing else None
        passing = []
        for count, total, of_total, bracketed in pattern(_PASSING).findall(prose):
            passing.append(_number(count or bracketed))
            if (whole := total or of_total) and _number(whole) > passing[-1]:
                failures = _number(whole) - passing[-1]
        return list(dict.fromkeys(passing)), failures or None

    def only_files(self) -> int | None:
        """The 2 of "only two files"."""
        if found := pattern(_ONLY_FILES).search(self.lower):
            return int(found[1][:9]) if found[1].isdecimal() else _SPELT.get(found[1])
        return None

    def status(self) -> str | None:
        found = pattern(_STATUS).search(self.text)
        return found[1] if found else None


def hashes_in(text: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(pattern(_HASH).findall(text)))


def issues_in(text: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(pattern(_ISSUE).findall(text)))


def _number(digits: str) -> int:
    return int(digits.replace(",", ""))


def _points_at(before: list[str], last: int) -> bool:
    """Whether the words before a file make it the object of a change. `last` is the place of the file before it."""
    lead = [word for word in before if word not in _FILLERS]
    if any(KINDS.get(word) == "EDITED" for word in lead[-_NEAR:]):
        return True
    one_clause = {",", ";", ":", "(", "—"}.isdisjoint(lead)
    opens = not lead or lead[-1] == "|" or before[0] == "new"
    return last < 0 and (opens or (lead[-1] in _PLACES and one_clause))


def _unlinked(word: str) -> str:
    if word[0] == "[":
        label, _, target = word[1:-1].partition("](")
        return target.strip("<>") or label
    return word.removesuffix("`")


def _path(word: str) -> str | None:
    bare = word.lstrip("`")
    if bare.endswith("/") and pattern(r"[\w./-]++").fullmatch(bare) and len(bare) > 2:
        return bare
    return paths.path_in(word)
