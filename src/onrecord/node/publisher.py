"""A run's work as check-ins, and the records that then test and audit them."""

import threading

from msgspec.structs import replace

from onrecord import config, personal
from onrecord.box.workspace.private_copy import Workspace
from onrecord.control import record as records
from onrecord.control.messages import plain_title
from onrecord.control.record import Budget, Record
from onrecord.control.state import CheckInKind, short
from onrecord.errors import Denied
from onrecord.ledger import artifacts
from onrecord.ledger.arrivals import CheckIn
from onrecord.node.job import Job
from onrecord.node.run_folder import PendingSend
from onrecord.tools import branches, code, keys, plain
from onrecord.tools.caller import LOCAL_NODE
from onrecord.tools.sending import verdict_order
from onrecord.witness.report import UserTurn

_SHORTEST_TEST_WALL = 30.0


class Publisher:
    def __init__(
        self, job: Job, base: str, origin: str, workspace: Workspace, checkin: str | None
    ) -> None:
        """`base` names where the conversation began, `origin` is that commit, and `checkin` is its latest one."""
        self.job, self.base, self.origin, self.workspace = job, base, origin, workspace
        self.branch = job.record.restrict.branch or f"run-{short(job.run.conversation)}"
        self.checkin = checkin
        self.collected = workspace.base  # what the latest check-in was made from
        self.commit = workspace.base  # what it stands for; the two differ for a plain check-in
        self.lock = threading.Lock()  # the `push` tool runs on another thread than the turn

    def check_in(self, commit: str, comment: str, branch: str | None = None) -> PendingSend:
        """Make a commit the run's latest check-in. The caller holds `lock`, and sends the result."""
        job, agent, repo = self.job, self.job.as_agent(), self.job.caller.project
        self._refuse_credentials(commit)
        started = job.caller.state.checkin(self.base)
        branch = branch or self.branch
        parent = self.checkin or (started.hash if started else None)
        stands_for = commit
        if started and started.kind is CheckInKind.PLAIN:
            files, contents = plain.from_commit(
                repo, self.origin, code.files_of(agent, started), commit
            )
            item = CheckIn(
                comment=plain_title(comment),
                files=files,
                parents=(parent or started.hash,),
                branch=branch,
            )
            built = [*contents, agent.build(item)]
            fresh = {artifacts.name(data): data for data in contents}
            stands_for = plain.to_commit(
                repo,
                artifacts.name(built[-1]),
                files,
                lambda name: fresh[name] if name in fresh else agent.ledger.content(name),
            )
        else:
            built = code.check_in(
                agent, self.origin, commit, branch=branch, comment=comment, parent=parent
            )
        unchanged, previous = commit == self.collected, self.commit
        self.checkin, self.collected, self.commit = artifacts.name(built[-1]), commit, stands_for
        if commit != self.origin:
            branches.move(job.caller, job.run.conversation, stands_for, [previous])
        # One that only carries verdicts comes from the node, so that nobody hears it as new work.
        return PendingSend(tuple(built)) if unchanged else job.own(built)

    def verdict_records(self, words: tuple[UserTurn, ...], changed: bool) -> PendingSend:
        """The records that test and audit the latest check-in."""
        job, record = self.job, self.job.record
        first = job.caller.state.run(job.run.conversation) or job.run
        # Another node can judge it only if the base was stored, which `create` does for a record open to any node.
        anywhere = first.record.node is None and first.record.base and job.caller.user != LOCAL_NODE
        node = None if anywhere else job.caller.user
        common = Record(
            judges=self.checkin, base=self.base, node=node, expires="365d", restrict=record.restrict
        )
        ordered = [replace(common, runner="witness", words=words)]
        if command := self._test_command(words, changed):
            wall = config.duration(max(record.budget.seconds, _SHORTEST_TEST_WALL))
            budget = Budget(wall=wall, disk=record.budget.disk, memory=record.budget.memory)
            folder = record.folder if record.test else ""
            fields = {
                "objective": command,
                "folder": folder,
                "network": record.network,
                "setup": record.setup,
                "budget": budget,
            }
            ordered.insert(0, replace(common, runner="command", **fields))
        return PendingSend(
            tuple(verdict_order(job.caller, each, job.run.place) for each in ordered)
        )

    @property
    def will_be_tested(self) -> bool:
        """Whether a change will get a fresh run of the tests."""
        return bool(self._test_command((), changed=True))

    def _test_command(self, words: tuple[UserTurn, ...], changed: bool) -> str | None:
        record = self.job.record
        if record.test is not None or record.runner not in records.AGENTS:
            return record.test
        from onrecord import witness
        from onrecord.audit.testrun import test_command

        wanted = changed or witness.asks_for_passing_tests(words)
        if not wanted:
            return None
        repo = self.job.caller.project
        saved = personal.environment(repo.root).test
        return test_command(repo, self.origin) if saved is None else saved.strip() or None

    def _refuse_credentials(self, commit: str) -> None:
        repo, secrets = self.job.caller.project, self.job.secrets
        if (
            commit != self.origin
            and secrets
            and keys.in_commits(repo, self.origin, commit, secrets)
        ):
            raise Denied(
                "The changes hold a credential, so they were not stored.",
                f"They are in commit {short(commit)} on the node. Change the credential if it is a real one.",
            )
