"""A request in many wordings, with work that meets it and work that does not."""

from typing import NamedTuple

from onrecord.trees.diff import MemoryTree
from onrecord.witness import UserTurn, examine


class Group(NamedTuple):
    project: dict
    good: list  # edits: (path, old, new). An empty `old` appends or creates, and a `new` of None deletes the file
    faults: list  # lists of edits, each made after the good ones unless it starts with None
    wordings: str  # one a line; " >> " separates turns, and "\\n" stands for a line break

    def requests(self):
        lines = (line.strip() for line in self.wordings.strip().split("\n"))
        return [line.replace("\\n", "\n").split(" >> ") for line in lines]

    def faulty(self):
        return [fault[1:] if fault[0] is None else [*self.good, *fault] for fault in self.faults]


def edited(files, edits):
    files = dict(files)
    for path, old, new in edits:
        if new is None:
            del files[path]
        elif old:
            assert old in files[path], (path, old)
            files[path] = files[path].replace(old, new)
        else:
            files[path] = files.get(path, "") + new
    return files


def judge(project, turns, edits, **options):
    words = [
        turn if isinstance(turn, UserTurn) else UserTurn(turn)
        for turn in ([turns] if isinstance(turns, str) else turns)
    ]
    return examine(words, MemoryTree(project), MemoryTree(edited(project, edits)), **options)
