"""The manual's examples hold, and what it names exists. system/test_manual.py runs its commands."""

import re

import pytest

from onrecord import config, limits
from tests.manual import pages
from tests.manual.pages import PAGES
from tests.support import ROOT

every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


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


@every_page
def test_links_lead_to_files_and_headings(page):
    assert pages.dead_links(page) == []


def test_a_link_to_a_missing_file_or_heading_is_found(tmp_path):
    (tmp_path / "other.md").write_text("# The `openai` runner, too\n\n```sh\n# comment\n```\n")
    good = ["#here", "other.md", "other.md#the-openai-runner-too", "https://example.invalid/#x"]
    bad = ["#there", "gone.md", "other.md#here", "other.md#comment"]
    page = tmp_path / "page.md"
    page.write_text("# Here\n" + " ".join(f"[a]({target})" for target in good + bad))
    assert pages.dead_links(page) == bad


def complaints(page):
    said = {" ".join(words): pages.complaint(words) for words in pages.mentions(page)}
    return {words: complaint for words, complaint in said.items() if complaint}


@every_page
def test_the_commands_and_flags_that_it_names_exist(page):
    assert complaints(page.read_text()) == {}


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("`onrecord accept RUN`", "`onrecord acept RUN`"),
        ("`onrecord show RUN\n--html`", "`onrecord show RUN\n--pdf`"),
        ("| a |\n|---|\n| `show --draft` |", "| a |\n|---|\n| `show --daft` |"),
        ("`onrecord hooks install AGENT`", "`onrecord hooks instal AGENT`"),
        ("`onrecord user add NAME --role`", "`onrecord user add NAME --rank`"),
        ("`onrecord run -- ls -l`", "`onrecord run ls -l`"),
        ("`onrecord doctor`", "`onrecord doctor now`"),
        ("`claude mcp add x -- onrecord mcp`", "`claude mcp add x -- onrecord mpc`"),
        ("```sh\nA=1 onrecord ui # Needs x\n```", "```sh\nA=1 onrecord iu # Needs x\n```"),
    ],
)
def test_a_wrong_command_or_flag_is_found(right, wrong):
    assert pages.mentions(right) and not complaints(right)
    assert complaints(wrong)


@every_page
def test_no_command_stands_in_a_block_that_is_not_run(page):
    assert pages.hidden_blocks(page.read_text()) == [], "fence it as sh, console or text"


@pytest.mark.parametrize(
    "block", ["    make\n", "```\nmake\n```", "```bash\nmake\n```", "```text\nonrecord ui\n```"]
)
def test_a_block_that_would_not_be_run_is_found(block):
    assert pages.hidden_blocks(block) and not pages.commands(block)


def test_the_manual_stays_short():
    assert sum(len(page.read_text().split()) for page in PAGES[1:]) < 20_000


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
