import pytest

from onrecord.box.environment import installers, manifests
from onrecord.git import Repo

PIP = "python3 -m pip install"


@pytest.mark.parametrize(
    ("files", "command"),
    [
        ({}, None),
        (
            {
                "api/requirements.txt": "",
                "web/package.json": "{}",
                "web/yarn.lock": "",
                "docs/package.json": "{}",
            },
            f"{PIP} -r api/requirements.txt && (cd web && yarn install)",
        ),
        (
            {"requirements.txt": "", "requirements-dev.txt": "", "docs/requirements.txt": ""},
            f"{PIP} -r requirements-dev.txt -r requirements.txt",
        ),
        ({"pyproject.toml": "[project]\noptional-dependencies.test = []\n"}, f"{PIP} -e '.[test]'"),
        ({"pyproject.toml": "[tool.ruff]\n"}, None),
        (
            {"pyproject.toml": "[dependency-groups]\ntests = []\n", "uv.lock": ""},
            "uv sync --inexact --group tests",
        ),
        (
            {"package.json": "{}", "package-lock.json": "{}", "go.mod": ""},
            "npm install && go mod download",
        ),
        ({"package.json": "{}", "pnpm-lock.yaml": ""}, "pnpm install"),
    ],
)
def test_the_usual_setup(project, files, command):
    assert installers.usual(Repo.find(project.root), project.commit(files)) == command


@pytest.mark.parametrize(
    ("name", "before", "after", "command"),
    [
        (
            "pyproject.toml",
            '[project]\ndependencies = ["a"]',
            '[project]\ndependencies = ["a>2", "b"]',
            f"{PIP} 'a>2' b",
        ),
        ("pyproject.toml", '[project]\ndependencies = ["a"]', '[project]\nversion = "2"', None),
        ("web/package.json", "{}", '{"devDependencies": {"a": "1"}}', "npm install"),
        ("web/package.json", "{}", '{"scripts": {"a": "1"}}', None),
    ],
)
def test_what_a_change_adds_is_all_that_is_installed(project, name, before, after, command):
    repo = Repo.find(project.root)
    base = project.commit({name: before, "package.json": "{}", "package-lock.json": "{}"})
    commit = project.commit({name: after})
    assert (
        installers.for_additions(repo, commit, manifests.newly_required(repo, base, commit))
        == command
    )
