"""The words of a reply that name something: files, commits, numbers."""

from onrecord.gate.vocabulary import english, files

_NOT_IN_A_PATH = frozenset(" *{<($=")
_HEX = frozenset("0123456789abcdef")


def path_in(word: str) -> str | None:
    """The file that a word names, without its line number."""
    if not word.islower() and (bare := word.lstrip("`")).rpartition("/")[2].lower() in english.NAMED_FILES:
        return bare if " " not in bare and "://" not in bare else None
    if "." not in word or len(word) < 3:
        return None
    name = word.lstrip("`@").removeprefix("file://")
    if "://" in name or len(name) > 300 or not _NOT_IN_A_PATH.isdisjoint(name) or name.lower() in files.NOT_FILES:
        return None
    name = name.partition("#")[0].partition(":")[0].removeprefix("./")
    stem, _, extension = (last := base(name)).rpartition(".")
    known = (stem and extension in files.EXTENSIONS) or last in files.DOT_FILES or last.startswith(files.FILE_PREFIXES)
    return name if known else None


def base(path: str) -> str:
    return path.replace("\\", "/").rstrip("/").rpartition("/")[2]


def extension(path: str) -> str:
    return base(path).rpartition(".")[2]


def hash_in(word: str) -> str | None:
    name = word.lstrip("`").rpartition("/commit/")[2].partition(" ")[0].rpartition("..")[2]
    if not 7 <= len(name) <= 64 or not _HEX.issuperset(name):
        return None
    return name if word[0] == "`" or not (name.isalpha() or name.isdigit()) else None


def number_in(word: str) -> int | None:
    digits = word.lstrip("`").replace(",", "")
    return int(digits) if digits.isascii() and digits.isdigit() and len(digits) < 9 else english.NUMBERS.get(word)


def same_name(named: str, path: str) -> bool:
    """Replies shorten paths and receipts spell them from other folders, so only the last part is compared."""
    named, path = base(named).lower(), base(path).lower()
    return named == path or ("." not in named and named == path.partition(".")[0])


def same_folder(named: str, path: str) -> bool:
    """False if both give a folder, and the one that the reply gives is nowhere in the path."""
    given, real = named.replace("\\", "/").split("/")[-2:-1], path.replace("\\", "/").split("/")[:-1]
    return not (given and real) or given[0] in real or not given[0][-1:].isalnum() or not real[-1][-1:].isalnum()


def folder_in(word: str) -> str | None:
    plain = word.endswith("/") and word.lstrip("`").replace("/", "").replace("-", "_").lstrip(".").isidentifier()
    return word.lstrip("`") if plain else None


def is_test(path: str) -> bool:
    return not {"test", "spec"}.isdisjoint(base(path).replace("_", ".").split("."))
