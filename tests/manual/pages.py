"""What the manual's pages hold: commands, code spans, links and anchors."""

import re
import shlex
from dataclasses import dataclass, field

import click
from markdown_it import MarkdownIt

from onrecord import cli
from onrecord.cli import table
from tests.support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PROMPT = "$ "
NOT_COMMANDS = {"artifact", "json", "python", "text", "toml", "yaml"}
_COMMENT = re.compile(r"(?:^|\s)(# .*)$", re.MULTILINE)
_GOES_ON = ("\\", "|", "&&")
_OTHER_PROGRAMS = {"claude", "codex", "node"}  # a span that begins so may mean those themselves
_MARKDOWN = MarkdownIt("commonmark").enable("table")


@dataclass
class Command:
    """`comments` are its own, and those on a line to themselves above it in its block."""

    text: str
    comments: list[str]
    shown: list[str] = field(default_factory=list)  # in a console block, the lines under it

    @property
    def needs_more(self):
        """Whether the page tells its reader of something that no test can have."""
        return any(re.match(r"# Needs \w", comment) for comment in self.comments)

    @property
    def status(self):
        said = re.search(r"\b[Ee]xits (\d+)", " ".join(self.comments))
        return int(said[1]) if said else 0


def commands(page):
    """Those of the page's `sh` and `console` blocks, in order."""
    found = []
    for block in _MARKDOWN.parse(page):
        if block.type == "fence" and block.info in ("sh", "console"):
            found += _commands_of(block.content, PROMPT if block.info == "console" else "")
    return found


def _commands_of(block, prompt):
    found, above = [], []
    for line in filter(str.strip, block.splitlines()):
        words, comments = _COMMENT.sub("", line).rstrip(), _COMMENT.findall(line)
        if not words:
            above += comments
        elif found and found[-1].text.endswith(_GOES_ON):
            found[-1].text += f"\n{words}"
            found[-1].comments += comments
        elif line.startswith(prompt):
            found.append(Command(words.removeprefix(prompt), above + comments))
        else:
            found[-1].shown.append(line)
    return found


def hidden_blocks(page):
    """Blocks in which a command could stand and never be run: indented, or not plainly something else."""
    command = re.compile(rf"^\s*(\$ )?onrecord ({'|'.join(table.NAMES)})\b", re.MULTILINE)
    return [
        block.content
        for block in _MARKDOWN.parse(page)
        if block.type in ("fence", "code_block") and block.info not in ("sh", "console")
        if block.info not in NOT_COMMANDS or command.search(block.content)
    ]


def _inline(page):
    return [token for block in _MARKDOWN.parse(page) for token in block.children or ()]


def mentions(page):
    """The arguments of each `onrecord ...` in a span or a block, and of spans such as `show --draft`."""
    spans = [token.content for token in _inline(page) if token.type == "code_inline"]
    short = re.compile(rf"({'|'.join(set(table.NAMES) - _OTHER_PROGRAMS)})( [\w-]+)* --\w")
    lines = [f"onrecord {span}" if short.match(span) else span for span in spans]
    lines += [command.text.replace("\\\n", " ") for command in commands(page)]
    start = r"(?:^|[|&] |-- |\w=\S+ )\s*onrecord (?=\w|-)"
    return [_arguments(rest) for line in lines for rest in re.split(start, line, flags=re.M)[1:]]


def _arguments(rest):
    """Up to the end of the command, which may be a pipe, or the quote of an outer `sh -c '...'`."""
    words = re.match(r"""(?:"[^"]*"|'[^']*'|[^'"|&;>)])*""", rest)[0]
    return shlex.split(words)


def complaint(arguments, command=cli.onrecord, parent=None):
    """What the real parser has against the command's name or flags, or None. Values may be placeholders."""
    context = click.Context(command, parent, **command.context_settings)
    try:
        _, rest, _ = command.make_parser(context).parse_args(list(arguments))
    except click.NoSuchOption as error:
        return error.format_message()
    except click.BadOptionUsage as error:  # prose may end on a flag, and leave out its value
        return None if error.option_name == arguments[-1] else error.format_message()
    if not rest or (context.allow_extra_args and not isinstance(command, click.Group)):
        return None
    if isinstance(command, click.Group) and (inner := command.get_command(context, rest[0])):
        return complaint(rest[1:], inner, context)
    return f"{command.name} takes no {rest[0]!r}"


def anchors(page):
    """As GitHub makes them from headings."""
    tokens = _MARKDOWN.parse(page)
    headings = [tokens[at + 1] for at, token in enumerate(tokens) if token.type == "heading_open"]
    titles = ["".join(part.content for part in heading.children) for heading in headings]
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def dead_links(path):
    tokens = _inline(path.read_text())
    targets = [token.attrGet("href") or token.attrGet("src") for token in tokens]
    return [
        target
        for target in filter(None, targets)
        if not target.startswith(("http:", "https:")) and not _leads_somewhere(path, target)
    ]


def _leads_somewhere(path, target):
    name, _, anchor = target.partition("#")
    other = path.parent / name if name else path
    return other.exists() and (not anchor or anchor in anchors(other.read_text()))
