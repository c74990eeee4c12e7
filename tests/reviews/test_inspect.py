import json

import pytest

from onrecord.reviews.inspect import examine
from onrecord.reviews.inspect.triggers import CHECKS
from onrecord.trees.diff import Diff, MemoryTree

CORE = "def price(item):\n    return 1\n\n\ndef other():\n    pass\n"
PROJECT = {
    "core.py": CORE,
    "auth.py": "x = 1\n",
    "leaf.py": "x = 1\n",
    "a.py": "from core import price\nprice(1)\n",
    "b.py": "import core\ncore.other()\n",
    "c.py": "from core import other\n",
    "d.py": "# import core\ndef price(): ...\n",
}
FIRING = {
    "many-files": {f"new{number}.py": "x = 1\n" for number in range(5)},
    "much-imported": {"core.py": CORE.replace("1", "2")},
    "shared": {"utils/text.py": "x = 1\n"},
    "schema": {"api.proto": "message A {}\n"},
    "environment": {"leaf.py": 'x = os.getenv("REGION")\n'},
    "schedule": {"job.yml": "cron: '0 3 * * *'\n"},
    "auth": {"auth.py": "x = 2\n"},
    "migration": {"migrations/002.py": "x = 1\n"},
    "deploy": {"docker-compose.yml": "services: {}\n"},
    "asked": {"leaf.py": "x = 2\n"},
}


def inspected(change, turn="", before=PROJECT):
    return examine(Diff(MemoryTree(before), MemoryTree(before | change)), [turn])


@pytest.mark.parametrize("name", CHECKS)
def test_each_trigger_fires_alone_and_chooses_its_checks(name):
    result = inspected(FIRING[name], "This is risky." if name == "asked" else "")
    assert ([trigger.name for trigger in result.triggers], result.checks) == ([name], CHECKS[name])


@pytest.mark.parametrize(
    "change",
    [
        {"leaf.py": 'author = "x"\n'},
        {"core.py": CORE + "# the password is checked elsewhere\n", "auth.py": "x = 1  # why\n"},
        {"docs/auth.md": "Deploy the migration.\n", "tests/test_auth.py": "x = 1\n"},
        {f"page{number}.md": "words\n" for number in range(9)},
    ],
)
def test_a_harmless_change_fires_none(change):
    result = inspected(change, "Nothing risky here.")
    assert (result.triggers, result.checks, result.dependents) == ((), (), ())


def test_dependents_and_the_calls_that_a_new_parameter_breaks():
    result = inspected({"core.py": CORE.replace("item", "item, tax")})
    (entry,) = result.dependents
    assert entry.importers == ("a.py", "b.py", "c.py")
    assert [(use.name, use.file, use.line) for use in entry.uses] == [("price", "a.py", 2)]
    assert [(risk.file, risk.line) for risk in result.findings] == [("a.py", 2)]
    assert inspected({"core.py": CORE.replace("item", "item: int, tax=(0, 0)")}).findings == ()


UP, DOWN = "def upgrade():\n    op.{}()\n", "def downgrade():\n    op.{}()\n"


@pytest.mark.parametrize(
    ("path", "risky", "safe", "words"),
    [
        (
            "migrations/2.py",
            (UP + DOWN).format("drop_column", "f"),
            (UP + DOWN).format("f", "drop_column"),
            "destroys",
        ),
        ("migrations/2.py", UP.format("f"), (UP + DOWN).format("f", "g"), "no way down"),
        (
            "a.sql",
            "ALTER TABLE t ADD COLUMN c int NOT NULL;",
            "ALTER TABLE t ADD COLUMN c int;",
            "no default",
        ),
        ("a.sql", "ALTER TABLE t DROP c;", "ALTER TABLE t DROP CONSTRAINT c;", "destroys"),
        ("leaf.py", 'os.environ["REGION"]', 'os.environ.get("REGION")', "must be set"),
    ],
)
def test_what_code_can_decide(path, risky, safe, words):
    (risk,) = inspected({path: risky}).findings
    assert words in risk.message
    assert inspected({path: safe}).findings == ()


def test_an_edited_migration():
    (risk,) = inspected({"migrations/1.sql": "b;"}, before={"migrations/1.sql": "a;"}).findings
    assert "existing migration" in risk.message


@pytest.mark.system
def test_a_model_is_asked_only_after_a_trigger_and_only_the_chosen_checks(person, project, model):
    risk = {"severity": "critical", "file": "auth.py", "line": 1, "message": "Anyone gets in."}
    told = [
        risk | {"check": "assumptions"},
        risk | {"check": "rollback"},
        risk | {"check": "assumptions", "line": 9},
    ]
    server = model([{"text": json.dumps({"findings": told})}])
    asking = ("--runner", "openai", "--model", "m")
    project.write({"note.py": "x = 1\n"})
    assert "No trigger" in person.run("inspect", *asking, status=0).stdout
    project.write({"auth.py": "allowed = True\n"})
    assert "auth.py [auth]" in person.run("inspect", status=0).stdout
    assert not server.requests
    result = person.json("inspect", *asking, status=0)
    assert (result["judged"], result["dropped"], result["unchecked"]) == (told[:1], 2, [])
