"""Templates, and what keeps other people's text from acting in a page.

Every value is escaped, and its control characters are spelt out. The one style sheet and the one script are inline and
named by their hashes in the content security policy, so a page loads nothing and runs nothing else.
"""

import base64
import hashlib
import time
from functools import cache, lru_cache
from pathlib import Path

import jinja2
from markupsafe import Markup

from onrecord import text
from onrecord.web import prose

_FOLDER = Path(__file__).parent / "templates"
_TONE_WORDS = {  # `done` has none: it says nothing of the work
    "good": "pass PASS backed ok keep met accept allowed fixed",
    "bad": "failed fail error BLOCK replaced missing contradicted stale timeout lost refused unenforced denied killed "
    "violation override unmet blocked reject broken bent",
    "doubt": "WARN INSUFFICIENT_GROUND_TRUTH unchecked stopped unknown refine ignored paused proposed review "
    "undecidable removed updated flaky",
    "busy": "started running waiting pending",
}
_TONES = {word: tone for tone, words in _TONE_WORDS.items() for word in words.split()}
_TONES["exit 0"] = "good"
_SHORT_ID = 10  # as control.state.short, which a page of logs must not import
_SIGNS = {"good": "✓", "bad": "✕", "doubt": "?", "busy": "…", "plain": "•"}
_SPOKEN = {  # the protocol's words that a reader is not shown
    "INSUFFICIENT_GROUND_TRUTH": "could not compare",
    "ci": "tests",
    "audited": "the witness",
    "acceptance": "your decision",
}


def page(template: str, **values: object) -> str:
    return _environment().get_template(template).render(values)


def policy(*, served: bool) -> str:
    """A file to share runs no script and sends no form."""
    shared = f"default-src 'none'; base-uri 'none'; img-src data:; style-src {_digest('style.css')}"
    live = f"script-src {_digest('live.js')}; connect-src 'self'; form-action 'self'; frame-ancestors 'none'"
    return f"{shared}; {live}" if served else f"{shared}; form-action 'none'"


def tone(word: str) -> str:
    return _TONES.get(word) or ("bad" if word.startswith("exit ") else "plain")


def sign(word: str) -> str:
    return _SIGNS[tone(word)]


def spoken(word: str) -> str:
    return _SPOKEN.get(word, word)


@lru_cache(maxsize=1024)
def _badge(word: str, prefix: str) -> Markup:
    shape = Markup('<span class="badge {}"><i aria-hidden="true">{}</i>{}</span>')
    return shape.format(tone(word), sign(word), f"{prefix} {spoken(word)}".strip())


def badge(word: str, prefix: str = "") -> Markup:
    """A status as a sign, a word and a colour."""
    return _badge(text.one_line(str(word), 30), prefix)


def span(seconds: float) -> str:
    units = (("days", 86400), ("h", 3600), ("min", 60))
    unit, size = next((each for each in units if seconds >= 2 * each[1]), ("s", 1))
    return f"{seconds // size:.0f} {unit}" if seconds >= 1 else "under 1 s"


def moment(when: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M %Z", time.localtime(when))


def _age(when: float) -> Markup:
    past = time.time() - when
    words = "just now" if past < 120 else f"{span(past)} ago"
    return Markup('<time title="{}">{}</time>').format(moment(when), words)


def _shown(value: object) -> object:
    if isinstance(value, str) and not isinstance(value, Markup):
        return value if value.isprintable() else text.printable(value)
    return "" if value is None else value


@cache
def _asset(name: str) -> Markup:
    return Markup((_FOLDER / name).read_text(encoding="utf-8"))


@cache
def _digest(name: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(_asset(name).encode()).digest()).decode()}'"


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_FOLDER),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_shown,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.globals.update(asset=_asset, policy=policy)
    environment.filters.update(
        age=_age,
        badge=badge,
        counted=text.count,
        cut=text.cut,
        figure=text.figure,
        line=text.one_line,
        moment=moment,
        number="{:,}".format,
        prose=prose.marked,
        short=lambda name: name[:_SHORT_ID],
        sign=sign,
        span=span,
        spent=text.spent,
        spoken=spoken,
        tone=tone,
    )
    return environment
