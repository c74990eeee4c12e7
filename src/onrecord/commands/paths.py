"""Words that name files, in a command line or a reply."""

from onrecord.commands import files

_NOT_IN_A_PATH = frozenset(" *{<($=")


def path_in(word: str) -> str | None:
    """The file that a word names, without its line number."""
    if (
        not word.islower()
        and (bare := word.lstrip("`")).rpartition("/")[2].lower() in files.NAMED_FILES
    ):
        return bare if " " not in bare and "://" not in bare else None
    if "." not in word or len(word) < 3:
        return None
    name = word.lstrip("`@").removeprefix("file://")
    if (
        "://" in name
        or len(name) > 300
        or not _NOT_IN_A_PATH.isdisjoint(name)
        or name.lower() in files.NOT_FILES
    ):
        return None
    name = name.partition("#")[0].partition(":")[0].removeprefix("./")
    stem, _, extension = (last := base(name)).rpartition(".")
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
