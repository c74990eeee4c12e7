import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from onrecord.commands import shell, steps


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
    ],
)
def test_what_the_exit_status_says_of_a_command(line, proven, blamed):
    [command] = [command for command in shell.parse(line) if command.words == ["x"]]
    assert (command.proven, command.blamed) == (proven, blamed)


@given(
    st.lists(
        st.tuples(st.booleans(), st.sampled_from(["&&", "||", ";", "|", "\n"])),
        min_size=1,
        max_size=5,
    )
)
def test_a_real_shell_agrees_with_what_is_proven(links):
    line = " ".join(f"step {at} {int(fails)} {joint}" for at, (fails, joint) in enumerate(links))[
        : -len(links[-1][1])
    ]
    ran = subprocess.run(
        ["sh", "-c", f'step() {{ [ $2 = 0 ] && echo "$1" >&2; }}; {line}'],
        capture_output=True,
        text=True,
        check=False,
    )
    succeeded = ran.stderr.split()
    for command in shell.parse(line):
        if command.proven if ran.returncode == 0 else command.blamed:
            assert (command.words[1] in succeeded) == (ran.returncode == 0), line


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
