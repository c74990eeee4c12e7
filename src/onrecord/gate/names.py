"""The words of a reply that name something: files, commits, numbers."""

from onrecord.commands.paths import base
from onrecord.gate.vocabulary import english

_HEX = frozenset("0123456789abcdef")


def hash_in(word: str) -> str | None:
    name = word.lstrip("`").rpartition("/commit/")[2].partition(" ")[0].rpartition("..")[2]
    if not 7 <= len(name) <= 64 or not _HEX.issuperset(name):
        return None
    return name if word[0] == "`" or not (name.isalpha() or name.isdigit()) else None


def number_in(word: str) -> int | None:
    digits = word.lstrip("`").replace(",", "")
    return (
        int(digits)
        if digits.isascii() and digits.isdigit() and len(digits) < 9
        else english.NUMBERS.get(word)
    )


def same_name(named: str, path: str) -> bool:
    """Replies shorten paths and receipts spell them from other folders, so only the last part is compared."""
    named, path = base(named).lower(), base(path).lower()
    return named == path or ("." not in named and named == path.partition(".")[0])


def same_folder(named: str, path: str) -> bool:
    """False if both give a folder, and the one that the reply gives is nowhere in the path."""
    given, real = (
        named.replace("\\", "/").split("/")[-2:-1],
        path.replace("\\", "/").split("/")[:-1],
    )
    return (
        not (given and real)
        or given[0] in real
        or not given[0][-1:].isalnum()
        or not real[-1][-1:].isalnum()
    )


def folder_in(word: str) -> str | None:
    plain = (
        word.endswith("/")
        and word.lstrip("`").replace("/", "").replace("-", "_").lstrip(".").isidentifier()
    )
    return word.lstrip("`") if plain else None


def is_test(path: str) -> bool:
    return not {"test", "spec"}.isdisjoint(base(path).replace("_", ".").split("."))
