"""All clauses and requirements together, sorted by how they can bear on each other."""

from collections.abc import Sequence

from onrecord.witness.reading.cues import WITHDRAWS, asks_for_work
from onrecord.witness.reading.places import ProjectPaths
from onrecord.witness.reading.prose import Clause, Mood
from onrecord.witness.requirements import Ask, Limit, Requirement


class Dialogue:
    def __init__(
        self,
        clauses: Sequence[Clause],
        requirements: Sequence[Requirement],
        layout: ProjectPaths,
        turns: int,
    ) -> None:
        self.clauses, self.layout, self.turns = clauses, layout, turns
        self.requirements = requirements
        self.limiting = {item.said.index for item in requirements if isinstance(item, Limit)}
        self.asking = {item.said.index for item in requirements if isinstance(item, Ask)}
        self._mentions: dict[int, frozenset[str]] = {}
        self.work = [
            c
            for c in clauses
            if c.index in self.asking or (asks_for_work(c) and c.index not in self.limiting)
        ]
        self.withdrawing = [
            c for c in clauses if c.mood is not Mood.QUESTION and WITHDRAWS.search(c.text)
        ]
        self.withdrawn_by = {clause.index for clause in self.withdrawing}

    def mentioned(self, clause: Clause) -> frozenset[str]:
        if clause.index not in self._mentions:
            self._mentions[clause.index] = self.layout.mentioned(clause.text)
        return self._mentions[clause.index]
