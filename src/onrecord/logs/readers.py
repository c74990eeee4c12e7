"""The reader of each format that no hook reads, so that a hook does not pay to import them."""

from onrecord.logs import copilot, events, gemini, opencode, pi, plain
from onrecord.logs.formats import Format
from onrecord.logs.reader import Reader

READERS: dict[Format, type[Reader]] = {
    Format.COPILOT: copilot.SessionLog,
    Format.GEMINI: gemini.SessionLog,
    Format.GEMINI_DOCUMENT: gemini.SessionLog,
    Format.GEMINI_STREAM: gemini.Stream,
    Format.OPENCODE_EXPORT: opencode.SessionLog,
    Format.OPENCODE_PARTS: opencode.SessionLog,
    Format.OPENCODE_STORE: opencode.SessionLog,
    Format.PI: pi.SessionLog,
    Format.EVENTS: events.Events,
    Format.PLAIN: plain.Plain,
}
