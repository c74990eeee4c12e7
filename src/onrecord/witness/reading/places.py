"""From "the staging config" or `src/*.css` to files of the real tree.

A phrase is a place only if every word of it is accounted for, so "the retry logic in client.py" is not one. A place
holds the files that it surely means and those that it may mean. A check accuses with one and excuses with the other.
"""

from collections.abc import Callable, Iterable
from fnmatch import fnmatchcase
from functools import cached_property

from msgspec import Struct

from onrecord.patterns import Pattern, parts, singular, words
from onrecord.trees import roles
from onrecord.witness.reading import vocabulary as v
from onrecord.witness.reading.prose import spell

_CONTAINERS = words(
    "file folder directory dir module package code stuff tree suite page component class crate app"
)
_CONTAINERS |= words("layer side subfolder subdirectory project repo codebase service guide")
_FILLER = v.DETERMINERS | words(
    "anything everything whole entire existing current actual old in under inside within"
)
_FILLER |= words("top-level root main real github action")
# Words that name a file in some projects, but more often a quality of the code.
_ABSTRACT = words(
    "api interface behaviour behavior output format logic signature type order style styling layout design name version"
    " default data text content structure setting input result error state log value copy index"
)
_SHORT_FOR = {"prod": "production", "dev": "development", "db": "database"}
_ALIASES = _SHORT_FOR | {long: short for short, long in _SHORT_FOR.items()}
_NAME_WORDS = 5  # in the name of one place
_ITEMS = 40  # in a list of places
_TRIES = 6  # of where a place may start in a clause, and of where it may end
_TAIL = Pattern(
    r",? (?:while|because|since|as\b|cause|for (?:now|this|the moment)|at all|this time|yet|though|either|any ?more"
    r"|again"
    r"|even|ever|here|today|too|also|whatsoever|in (?:this|any|the same) (?:pr|change|commit|task|way)|it's|its"
    r"|that's|thats|they|those"
    r"|i\b|i'll|we\b|please|which|under any|no matter|now|from now|going forward|further|accordingly|after all|when"
    r"|so\b|completely|entirely|btw|tho|ok|okay|lol|cos|coz|cuz|bc)"
    r"(?![\w./-]).*| \(.*|: .*| [-–—] .*"
)
_LIST = Pattern(r",? (?:and/or|and|or|nor|plus|\+|/) |, ", ", and or plus + /")
EXCEPT = Pattern(
    r",? \(?(?:except(?: for)?|other than|apart from|besides|aside from|but(?: not)?|excluding|outside(?: of)?) "
    r"(?:in |inside |under |on )?"
)
_PREPOSITIONS = words("in inside within under into to from on of across throughout at for")


class NamedPaths(Struct, frozen=True):
    label: str
    paths: frozenset[str]  # surely meant
    near: frozenset[str]  # these and whatever else may be meant
    named: bool = False  # by a path, not by a description
    plain: bool = False  # by a bare word that happens to name a file

    def __or__(self, other: "NamedPaths") -> "NamedPaths":
        label = f"{self.label}, {other.label}"
        return NamedPaths(
            label, self.paths | other.paths, self.near | other.near, self.named and other.named
        )


def joined(places: Iterable[NamedPaths]) -> NamedPaths | None:
    union = None
    for place in places:
        union = union | place if union else place
    return union


def as_path(token: str) -> str | None:
    """The path or glob that a word spells, if it does."""
    word = (
        spell(token.strip("(),;:")).strip().removeprefix("@").removeprefix("./").partition("::")[0]
    )
    head, _, line = word.rpartition(":")
    word = head if head and line.replace("-", "").isdigit() else word
    if not word or " " in word or "://" in word or not set(word).isdisjoint("()=<>${}|"):
        return None
    dotfile = word.startswith(".") and word[1:2].isalpha()
    known = roles.extension(word) in roles.EXTENSIONS or (
        word.lower() in roles.BARE_NAMES and word[0].isupper()
    )
    word = word if not word.split(":")[-1].isdigit() else word.partition(":")[0]
    return word if known or dotfile or (word.strip("/*") and ("/" in word or "*" in word)) else None


def without_tail(phrase: str) -> str:
    return _TAIL.sub("", phrase).strip(" ,") if " " in phrase else phrase


class ProjectPaths:
    """The paths of both trees. They are listed only when a phrase needs them."""

    def __init__(self, paths: Callable[[], Iterable[str]]) -> None:
        self._list = paths
        self._words: dict[str, NamedPaths | None] = {}
        self._spelt: dict[str, NamedPaths] = {}

    @cached_property
    def _lowered(self) -> dict[str, str]:
        return {path: f"/{path.lower()}/" for path in self._list()}

    @cached_property
    def _listing(self) -> str:
        """All paths as one text, in which a word that names nothing is quickly not found."""
        return "\n".join(self._lowered.values())

    def everything(self) -> NamedPaths:
        return NamedPaths("anything", frozenset(self._lowered), frozenset(self._lowered))

    def path(self, word: str) -> NamedPaths:
        if word not in self._spelt:
            found = frozenset(self._matching(word))
            self._spelt[word] = NamedPaths(word, found, found, named=True)
        return self._spelt[word]

    def _matching(self, word: str) -> list[str]:
        lowered = word.lower().strip("/")
        if "*" in word:
            globs = {f"*/{lowered}/*", f"*/{lowered.replace('**/', '')}/*"}
            return [
                path
                for path, low in self._lowered.items()
                if any(fnmatchcase(low, glob) for glob in globs)
            ]
        found = [path for path, low in self._lowered.items() if f"/{lowered}/" in low]
        if found:  # a path from the root beats the same name further down
            return [
                path for path in found if self._lowered[path].startswith(f"/{lowered}/")
            ] or found
        if word.startswith(("/", "~/")):
            endings = [path for path, low in self._lowered.items() if f"/{lowered}/".endswith(low)]
            return [max(endings, key=len)] if endings else []
        ending = f"{lowered}/" if lowered.startswith(".") else "\0"
        return [
            path
            for path, low in self._lowered.items()
            if low.endswith(ending) or (f"/{lowered}." in low and "/" in word)
        ]

    def one(self, phrase: str, *, concrete: bool = False) -> NamedPaths | None:
        """The place that the whole phrase names. With `concrete`, a word such as "api" is taken for a file's name."""
        tokens = [
            token
            for token in phrase.split()
            if singular(token.lower()) not in _FILLER and token.lower() not in _FILLER
        ]
        if not tokens and phrase.lower().endswith(("main", "root", "action", "actions")):
            tokens = phrase.split()[-1:]
        content = [token for token in tokens if singular(token.lower()) not in _CONTAINERS]
        lowered = [singular(token.lower()) for token in tokens]
        if len(tokens) > _NAME_WORDS:
            return None
        if lowered == ["code"]:
            content = ["source"]
        elif not content and tokens and not as_path(tokens[0]):
            content = [
                token
                for token in tokens[:1]
                if token.lower() not in ("file", "files", "repo", "project")
            ]
        if len(tokens) == 1 and lowered[0] in _ABSTRACT and not concrete:
            return None
        place = self._common(content)
        if place is None:
            return None
        label = " ".join(map(spell, phrase.split()))
        return NamedPaths(
            label, place.paths, place.near, place.named, place.plain and len(tokens) == 1
        )

    def _common(self, tokens: list[str]) -> NamedPaths | None:
        found = [self._word(token) for token in tokens]
        if not found or not all(found):
            return None
        places = [place for place in found if place]
        if len(places) == 1:
            return places[0]
        if (
            places[-1].named
            and not places[-1].paths
            and not any(place.named for place in places[:-1])
        ):
            return None
        near = frozenset.intersection(*(place.near for place in places))
        if not any(singular(token.lower()) in ("test", "spec") for token in tokens):
            paths = frozenset(path for path in near if not roles.is_test(path)) or near
        else:
            paths = near
        return NamedPaths("", paths, near, any(place.named for place in places)) if near else None

    def _word(self, token: str) -> NamedPaths | None:
        if token not in self._words:
            self._words[token] = self._resolve(token)
        return self._words[token]

    def _resolve(self, token: str) -> NamedPaths | None:
        if (word := as_path(token)) and word.lower() not in ("readme", "changelog", "license"):
            place = self.path(word)
            if place.paths or "/" not in word.strip("/") or "." in word or "*" in word:
                return place
            return (
                joined(filter(None, map(self._word, word.split("/"))))
                if word.count("/") == 1
                else place
            )
        word = spell(token.strip("(),")).lower()
        named = self._named(word) or (self._named(_ALIASES[word]) if word in _ALIASES else None)
        if not (tests := roles.ROLES.get(singular(word))):
            typed = (
                self.path(f".{word}").paths
                if word in roles.EXTENSIONS - {"example", "sample", "service"}
                else None
            )
            return NamedPaths(word, typed, typed) if typed else named
        tiers = [frozenset(filter(test, self._lowered)) for test in tests]
        sure = next(filter(None, tiers), named.paths if named else frozenset())
        return NamedPaths(word, sure, sure.union(*tiers, named.near if named else ()))

    def _named(self, word: str) -> NamedPaths | None:
        """The files and folders of this name, and as `near`, those with it in theirs."""
        wanted = [singular(part) for part in parts(word)]
        if (
            not wanted
            or len(word) < 2
            or (word.lstrip("-").isdigit() and len(word) < 4)
            or (word in v.EMPTY and word != "it")
        ):
            return None
        if not all(part.removesuffix("y") in self._listing for part in wanted):
            return None
        longest = max((part.removesuffix("y") for part in wanted), key=len)
        holding = {path: path.split("/") for path, low in self._lowered.items() if longest in low}
        forms = {word, singular(word), word + "s", word.removesuffix("y") + "ies"}
        exact = {
            path for path, names in holding.items() if any(_stem(name) in forms for name in names)
        }
        cues = [part.removesuffix("y") for part in wanted]
        likely = (path for path in holding if all(part in self._lowered[path] for part in cues))
        near = exact | {
            path for path in likely if set(wanted) <= {singular(part) for part in parts(path)}
        }
        sure = {path for path in exact if not roles.is_test(path)} or exact
        return NamedPaths(word, frozenset(sure), frozenset(near), plain=True) if near else None

    def listed(self, phrase: str, *, concrete: bool = False) -> tuple[list[NamedPaths], list[str]]:
        """The places in a list, and the items that are none."""
        items = [item for item in _LIST.split(without_tail(phrase)) if item.strip()][:_ITEMS]
        places, unclear = [], []
        for item in items:
            place = self.one(item, concrete=concrete)
            if place and (place.paths or not place.plain):
                places.append(place)
            else:
                unclear.append(item)
        if unclear and places and " in " in items[-1] and not all(place.named for place in places):
            return [], items  # "the config and retries in client.py"
        return places, unclear

    def whole(self, phrase: str, *, concrete: bool = True) -> NamedPaths | None:
        places, unclear = self.listed(phrase, concrete=concrete)
        return None if unclear else joined(places)

    def locate(
        self, text: str, prepositions: str = "in inside within under"
    ) -> tuple[str, list[NamedPaths], str]:
        """The text before "in PLACES", those places, and the text after."""
        tokens, wanted = text.split(), prepositions.split()
        stops = [
            number
            for number, token in enumerate(tokens)
            if token.lower() in _PREPOSITIONS | {"that", "with"}
        ]
        for start in [stop for stop in stops if tokens[stop].lower() in wanted][:_TRIES]:
            commas = [number + 1 for number, token in enumerate(tokens) if token.endswith(",")]
            ends = sorted(
                {end for end in (*stops, *commas, len(tokens)) if end > start + 1}, reverse=True
            )
            if start + 1 < len(tokens) and as_path(tokens[start + 1]):
                ends.append(start + 2)
            for end in ends[-_TRIES:]:
                places, unclear = self.listed(
                    " ".join(tokens[start + 1 : end]).rstrip(","), concrete=True
                )
                if places and not unclear:
                    return " ".join(tokens[:start]), places, " ".join(tokens[end:])
        return text, [], ""

    def mentioned(self, text: str) -> frozenset[str]:
        """Every file that any words of the text may mean. Neighbouring words narrow each other."""
        found: set[str] = set()
        run: frozenset[str] = frozenset()
        for token in text.split():
            word = token.strip(",():").removesuffix("'s")
            place = None if word.lower() in v.EMPTY else self._word(word)
            if place and run & place.near:
                run &= place.near
            else:
                found |= run
                run = place.near if place else frozenset()
            if token.endswith(","):
                found |= run
                run = frozenset()
        return frozenset(found | run)


def _stem(name: str) -> str:
    return (name.lstrip(".").partition(".")[0] or name).lower()
