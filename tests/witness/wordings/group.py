"""A request in many wordings, with work that meets it and work that does not."""

from typing import NamedTuple

from onrecord.trees.diff import MemoryTree
from onrecord.witness import UserTurn, examine


class Group(NamedTuple):
    project: dict
    # Edits: (path, old, new). An empty `old` appends or creates, and a `new` of None deletes the file.
    good: list
    faults: list  # lists of edits, each made after the good ones unless it starts with None
    # One a line. " >> " separates turns, and "\\n" stands for a line break.
    # After "~ " comes a wording that is left to the model: the rules must only let its good work through.
    wordings: str

    def requests(self):
        """The turns of each wording, and whether the rules read it."""
        for line in map(str.strip, self.wordings.strip().split("\n")):
            turns = line.removeprefix("~ ").replace("\\n", "\n").split(" >> ")
            yield turns, not line.startswith("~ ")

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
