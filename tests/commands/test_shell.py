import random
import subprocess
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from onrecord.commands import bash, shell, steps


def test_a_line_of_bare_words_is_read_as_the_grammar_reads_it():
    chance = random.Random(7)
    programs = ["git", "export", "unset", "local", "test", "time", "a.b-c", "if", "done", "in"]
    words = ["-q", "--k=v", "a/b.py", "A=1", "@x/y", "a:b", "2,3", "+x", ".", "-", "do", "--"]
    for _ in range(500):
        line = " ".join([chance.choice(programs), *chance.sample(words, chance.randrange(4))])
        parsed = bash.by_grammar(line)
        assert bash.read(line) == parsed or not parsed.sound, line


@pytest.mark.parametrize(
    ("line", "proven", "blamed"),
    [
        ("x", True, True),
        ("cd app && x 2>&1", True, True),
        ("x && echo fine", True, True),
        ("x && make", True, False),
        ("x | tail -5", False, False),
        ("set -o pipefail; x | tail -5", True, True),
        ("x || true", False, False),
        ("x || exit 1", True, True),
        ("x; echo done", False, False),
        ("set -e\nx\necho done", True, False),
        ("(cd app && x) | head", False, False),
        ("{ x; } > log", True, True),
        ("x &", False, False),
        ("if x; then echo fine; fi", False, False),
        ("echo $(x)", False, False),
        ("make || x", False, True),
        ("cd app && x 2>&1 | tail", False, False),
        ("set -e; x > t.log && echo ok; git status", False, False),
        ("set -e; set +e; x > log; echo done", False, False),
        ("set +o pipefail; x | wc -l", False, False),
        ("cd app && set -o pipefail && x | tail", True, True),
        ("t() { x; }", False, False),
        ("x || { echo failed; exit 1; }; echo done", True, False),
        ("test -f done && exit 0; x", False, True),
        ("cat > f <<EOF && x\nbody\nEOF", True, True),
    ],
)
def test_what_the_exit_status_says_of_a_command(line, proven, blamed):
    [command] = [command for command in shell.parse(line) if command.words == ["x"]]
    assert (command.proven, command.blamed) == (proven, blamed)


def generated(draw, depth=0):
    """A command line in which each STEP is a command that may fail."""
    plain = ["STEP"] * 8 + [
        "STEP 2>&1",
        "STEP > /dev/null",
        "echo ok",
        "set -e",
        "set +e",
        "exit 0",
        "exit 1",
    ]
    plain += ["set -o pipefail", "set +o pipefail", "set -euo pipefail", "A=1 STEP"]
    nested = [
        "( @ )",
        "{ @; }",
        "if STEP; then @; fi",
        "for i in 1; do @; done",
        "f() { @; }",
        "echo $( @ )",
    ]
    line = ""
    for joint in [
        "",
        *draw.choices(["&&", "&&", "||", ";", "\n", "|"], k=draw.randrange(4 - depth)),
    ]:
        stage = draw.choice(plain)
        if depth < 2 and draw.random() < 0.2:
            stage = draw.choice(nested).replace("@", generated(draw, depth + 1))
        negation = "! " if joint != "|" and draw.random() < 0.05 else ""
        line += f" {joint} {negation}{stage}"
    return line


def test_real_bash_agrees_with_what_the_status_is_said_to_show(tmp_path):
    draw, lines = random.Random(7), []
    for _ in range(400):
        line = draw.choice(["", "", "set -e;", "set -o pipefail;"]) + generated(draw)
        for number in range(line.count("STEP")):
            line = line.replace("STEP", f"step {number} {int(draw.random() < 0.3)}", 1)
        lines.append(line)
    script = 'step() { [ "$2" = 0 ] && echo -n "$1 " >&3; }; exec 3>&1 >/dev/null\n'
    script += "".join(f'(\n{line}\n)\necho "= $?" >&3\n' for line in lines)
    (tmp_path / "lines.sh").write_text(script)
    ran = subprocess.run(
        ["bash", tmp_path / "lines.sh"], capture_output=True, text=True, check=True
    )
    verdicts = Counter()
    for line, result in zip(lines, ran.stdout.splitlines(), strict=True):
        *succeeded, _, status = result.split()
        if status == "141":  # a writer outlived its pipe's reader
            continue
        for command in shell.parse(line):
            if "step" in command.words[:2] and (
                command.proven if status == "0" else command.blamed
            ):
                assert (command.words[-2] in succeeded) == (status == "0"), line
                verdicts[status == "0"] += 1
    assert min(verdicts[True], verdicts[False]) > 40


@given(st.text(st.one_of(st.sampled_from("x ;&|<>(){}$`'\"\\\n#!="), st.characters())))
def test_any_text_is_read(line):
    assert all(command.words for command in shell.parse(line))


@pytest.mark.parametrize(
    "line", ["x && " * 3000 + "x", "( " * 50 + "x" + " )" * 50, "x " + "y" * 200_000], ids=len
)
def test_what_lies_past_a_limit_is_a_script_of_unknown_content(line):
    assert shell.parse(line)[-1].words == [bash.UNREAD]


def test_words_are_unquoted_and_redirections_kept():
    [command] = shell.parse("""é 'a b'"c\\"" d\\ e 2>&1 >>'ü.log' f 2>/dev/null""")
    assert (command.words, command.writes) == (["é", 'a bc"', "d e", "f"], ["ü.log"])


@pytest.mark.parametrize(
    "line",
    [
        "echo 'pytest; git push'",
        'git commit -m "run pytest && deploy"',
        "cat > notes.md <<'EOF'\npytest\nEOF",
        'git commit -m "$(cat <<\'EOF\'\nSay "hi"\npytest\nEOF\n)"',
        "ls # && pytest",
        "grep -r pytest .",
        "pip install pytest",
        "which pytest",
        "pytest --collect-only",
        "pytest --version",
        "cat tests/test_tax.py",
        "test -f setup.py",
    ],
)
def test_a_mention_of_a_test_command_runs_no_tests(line):
    assert not any("test" in step.topics for step in steps.steps_of(line))


WRAPPED = {
    "test": [
        "CI=1 timeout 60 python3.12 -m pytest -q",
        "uv run --with hypothesis pytest",
        "/bin/bash -lc 'cd app && poetry run pytest'",
        "bash <<'EOF'\npytest\nEOF",
        ".venv/bin/python -m unittest discover",
        "python manage.py test",
        "docker compose exec web pytest",
        "npm t",
        "npm run test:unit -- --run",
        "pnpm --filter web test",
        "yarn jest",
        "npx vitest run",
        "node --test",
        "mise exec -- go test ./...",
        "cargo +nightly test",
        "./gradlew :app:testDebugUnitTest",
        "mvn -q verify",
        "mvn clean package",
        "bundle exec rspec",
        "vendor/bin/phpunit",
        "make -C app test",
        "./scripts/run_tests.sh",
    ],
    "lint": ["uvx ruff check .", "npm run lint", "cargo clippy", "just lint", "git diff --check"],
    "types": ["npx tsc --noEmit", "python -m mypy src", "bun run typecheck"],
    "build": ["make", "dotnet build", "cmake --build out", "mvn package -DskipTests"],
    "push": ["git -C app push -u origin main"],
}


@pytest.mark.parametrize(
    ("topic", "line"), [(topic, line) for topic, lines in WRAPPED.items() for line in lines]
)
def test_a_command_is_known_through_its_wrappers(topic, line):
    assert any(topic in step.topics for step in steps.steps_of(line))
