import pytest

from onrecord.trees.manifests import dependencies


@pytest.mark.parametrize(
    ("path", "content"),
    [
        ("requirements.txt", "# x\n-r base.txt\nLeft_Pad>=1 ; python_version > '3'\n"),
        ("package.json", '{"scripts": {"a": "b"}, "devDependencies": {"left-pad": "1"}}'),
        (
            "pyproject.toml",
            '[project.optional-dependencies]\ndev = ["left.pad[x]"]\n[tool.setuptools]\npackages = ["a"]',
        ),
        ("pyproject.toml", '[tool.poetry.group.dev.dependencies]\nleft-pad = {version = "1"}'),
        ("setup.py", 'setup(name="a", install_requires=["left-pad>=1"])'),
        ("setup.cfg", "[options]\ninstall_requires =\n    left-pad\nzip_safe = no\n"),
        ("Cargo.toml", '[package]\nname = "a"\n[dev-dependencies]\nleft_pad = "1"'),
        ("go.mod", "module a\nrequire (\n\tleft-pad v1.0.0\n\tother v1.0.0 // indirect\n)\n"),
        ("Gemfile", "source 'x'\ngem 'left-pad'\n"),
    ],
)
def test_each_format(path, content):
    assert dependencies(path, content) == {"left-pad"}


def test_a_broken_manifest_is_unknown_not_empty():
    assert dependencies("package.json", "{") is None
