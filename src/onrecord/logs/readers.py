"""The reader of each format that no hook reads, so that a hook does not pay to import them."""

from onrecord.logs import copilot, events, gemini, opencode, pi, plain
from onrecord.logs.formats import Format
from onrecord.logs.reader import Reader

READERS: dict[Format, type[Reader]] = {
    Format.COPILOT: copilot.Session,
    Format.GEMINI: gemini.Chat,
    Format.GEMINI_DOCUMENT: gemini.Chat,
    Format.GEMINI_STREAM: gemini.Stream,
    Format.OPENCODE_EXPORT: opencode.Session,
    Format.OPENCODE_PARTS: opencode.Session,
    Format.OPENCODE_STORE: opencode.Session,
    Format.PI: pi.Session,
    Format.EVENTS: events.Events,
    Format.PLAIN: plain.Plain,
}
