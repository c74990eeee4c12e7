"""Words that name files, in a command line or a reply."""

from onrecord.commands import files

_NOT_IN_A_PATH = frozenset(" *{<($=")
_SHORTEST, _LONGEST = 3, 300  # characters


def path_in(word: str) -> str | None:
    """The file that a word names, without its line number."""
    bare = word.lstrip("`")
    if not word.islower() and bare.rpartition("/")[2].lower() in files.NAMED_FILES:
        return bare if " " not in bare and "://" not in bare else None
    if "." not in word or len(word) < _SHORTEST:
        return None
    name = word.lstrip("`@").removeprefix("file://")
    if (
        "://" in name
        or len(name) > _LONGEST
        or not _NOT_IN_A_PATH.isdisjoint(name)
        or name.lower() in files.NOT_FILES
    ):
        return None
    name = name.partition("#")[0].partition(":")[0].removeprefix("./")
    last = base(name)
    stem, _, extension = last.rpartition(".")
    known = (
        (stem and extension in files.EXTENSIONS)
        or last in files.DOT_FILES
        or last.startswith(files.FILE_PREFIXES)
    )
    return name if known else None


def base(path: str) -> str:
    return path.replace("\\", "/").rstrip("/").rpartition("/")[2]


def extension(path: str) -> str:
    return base(path).rpartition(".")[2]


def is_same_file(named: str, path: str) -> bool:
    """Replies shorten paths, and receipts spell them from other folders, so one must end as the other does."""
    if base(named).lower() not in path.lower():
        return False
    given, real = _parts(named), _parts(path)
    if not (given and real):
        return False
    if "." not in given[-1]:
        real[-1] = real[-1].partition(".")[0]  # README
    shared = min(len(given), len(real))
    if given[-shared:] == real[-shared:]:
        return True
    folders = iter(real[:-1])  # a reply may leave out folders in the middle
    return given[-1] == real[-1] and all(folder in folders for folder in given[:-1])


def _parts(path: str) -> list[str]:
    parts = path.lower().replace("\\", "/").split("/")
    return [part for part in parts if part.strip(".…~")]
