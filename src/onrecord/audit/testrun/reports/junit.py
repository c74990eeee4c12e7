"""JUnit XML, from a file that the project names."""

from xml.etree import ElementTree

from onrecord.audit.testrun.results import RunnerReport, TestOutcome, TestState


def read(content: str, start: str) -> RunnerReport | None:
    if "<!ENTITY" in content:  # no runner writes one, and they can expand without end
        return None
    try:
        root = ElementTree.fromstring(content.lstrip())
    except ElementTree.ParseError:
        return None
    report = RunnerReport()
    for test in root.iter("testcase"):
        group = test.get("classname") or ""
        name = ".".join(filter(None, (group, test.get("name"))))
        faults = [*test.findall("failure"), *test.findall("error")]
        if faults:
            cause = faults[0].get("message") or faults[0].text or ""
            if cause == "collection failure":  # pytest's, where the name is a module's
                report.unloaded[name] = (faults[0].text or "").strip().rpartition("\n")[2]
            else:
                report.add(name, TestOutcome(TestState.FAILED, group, cause))
        elif test.find("skipped") is not None:
            report.add(name, TestOutcome(TestState.SKIPPED, group))
        else:
            report.add(name, TestOutcome(TestState.PASSED, group))
    return report
