import ast
import re

import pytest

from tests.support import ROOT

PACKAGE = ROOT / "src" / "onrecord"
OWN_DATABASES = ("control", "ledger")  # the state's tables, and Fossil's
_TABLE = "(runs|conversations|turns|checkins|events|notes|named|verdicts|cursor)"
_QUERY = rf"\b(FROM|INTO|UPDATE|JOIN) {_TABLE}\b|\b{_TABLE} (WHERE|ORDER BY)\b|json_extract\("
_RAW = r"\bstate\.(db|select|each|first|put|expand)$"


def leaks(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            if re.search(_QUERY, node.value):
                yield node.lineno
        elif isinstance(node, ast.Attribute) and re.search(_RAW, ast.unparse(node)):
            yield node.lineno


def test_only_control_knows_the_tables():
    found = [
        f"{path.relative_to(PACKAGE)}:{line}"
        for path in PACKAGE.rglob("*.py")
        if path.relative_to(PACKAGE).parts[0] not in OWN_DATABASES
        for line in leaks(path.read_text())
    ]
    assert found == [], "Add a named method to control/state.py or control/listings.py."


@pytest.mark.parametrize(
    ("source", "leaked"),
    [
        ("caller.state.db.execute(query)", True),
        ("state.each(Run, query)", True),
        ('query = f"runs WHERE {where}"', True),
        ("state.runs_of(name); calls.put(receipt); 'it runs where it can'", False),
    ],
)
def test_what_counts_as_a_leak(source, leaked):
    assert any(leaks(source)) == leaked
