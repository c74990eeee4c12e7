"""The manual's examples run, and its links lead somewhere."""

import re

import pytest

from onrecord import config, limits
from tests.support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", (ROOT / "docs" / page).read_text(), re.DOTALL | re.MULTILINE
    )


def test_the_api_examples_hold():
    examples = blocks("api.md", "python")
    assert len(examples) == 2 and all("assert" in example for example in examples)
    for example in examples:
        exec(example, {})


def test_the_settings_example_is_valid():
    (example,) = blocks("settings.md", "toml")
    assert config.parse(example.encode()).guard.protected == ("migrations/**",)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:)([^)#\s]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []


def test_the_stated_limits_are_the_real_ones():
    stated = re.findall(
        r"^\| [^|]+ \| ([\d,]+) ?(MB|KB)? \|",
        (ROOT / "docs" / "limits.md").read_text(),
        re.MULTILINE,
    )
    names = (
        "REQUEST",
        "RECORD",
        "SETTINGS",
        "REPLY",
        "OUTPUT",
        "LINE",
        "FILE",
        "DIFF",
        "BUNDLE",
        "RECEIPTS",
    )
    sizes = [int(number.replace(",", "")) * getattr(limits, unit, 1) for number, unit in stated]
    assert sizes == [getattr(limits, name) for name in names]
