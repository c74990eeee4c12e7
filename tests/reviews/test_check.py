from onrecord.config import GateSettings
from onrecord.reviews import check
from tests.logs.rows import FAILED, LIE, PASSED, SESSION, assistant, bash, jsonl, save, user


def test_a_subagents_log_is_read_alone_only_without_its_parent(tmp_path):
    side = {"isSidechain": True, "agentId": "a7"}
    child = save(
        tmp_path / SESSION / "subagents/agent-a7.jsonl",
        [user("Test", **side), assistant("Done.", **side)],
    )
    assert [job.log.path for job in check.gather([tmp_path], print)] == [child]
    parent = save(tmp_path / f"{SESSION}.jsonl", [user("Go"), assistant("Hello.")])
    assert [job.log.path for job in check.gather([tmp_path, parent], print)] == [parent]


def test_several_processes_give_what_one_gives(tmp_path, monkeypatch):
    def turn(number):
        ran = bash("pytest", PASSED) if number % 3 else bash("pytest", FAILED, 1)
        return jsonl([user("Go"), *ran, assistant(LIE)]) + "{damaged\n" * (number % 100 == 7)

    for name, count in (("a", 5), ("b", 400), ("c", 130)):
        (tmp_path / f"{name}.jsonl").write_text("".join(map(turn, range(count))))
    # At this size, b counts as large.
    jobs = [check.LogTask(job.log, job.size * 40) for job in check.gather([tmp_path], print)]
    monkeypatch.setattr(check, "_cores", lambda: 2)
    alone, shared = [], []
    for result in check.check(jobs, GateSettings(), alone.append):
        alone.append(result.brief())
    for result in check.check(jobs, GateSettings(), shared.append, brief=True):
        shared.append(result)
    assert shared == alone and len(alone) == 535 + 6
