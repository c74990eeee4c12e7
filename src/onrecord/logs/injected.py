"""Telling the user's words from the text that an agent program puts in their place, by how it begins."""

import re

_CLAUDE = (
    r"\s{0,20}(?:<(?:task-notification|system-reminder|local-command-\w+|bash-\w+|user-prompt-submit-hook|ide_\w+"
    r"|teammate-message|cross-session-message|channel|scheduled-task|tick|user-memory-input)[ >]"
    r"|\[Request interrupted|\[SYSTEM NOTIFICATION|(?:Subagent)?Stop hook feedback:|Caveat: The messages below"
    r"|This session is being continued from a previous conversation|Another Claude session sent a message)"
)
_CODEX = (
    r"\s{0,20}(?:<(?:environment_context|user_instructions|hook_prompt|turn_aborted|subagent_notification|skill"
    r"|user_shell_command|user_action|permissions|INSTRUCTIONS|goal_context|recommended_plugins|codex_\w+)[ >]"
    r"|# AGENTS\.md instructions|Warning: (?:apply_patch|The maximum)|Another language model started to solve)"
)
_GEMINI = (
    r"\s{0,20}(?:<(?:session_context|state_snapshot|loaded_context)>|This is the Gemini CLI\. We are setting up"
    r"|I ran the following shell command:|System: |\[System|Please continue\.\Z)"
)
_COPILOT = r"\s{0,20}<(?:system_reminder|system_notification|skill-context|reminder)[ >]"
# Put before or after what the user typed.
_CONTEXT = ("system-reminder", "ide_opened_file", "ide_selection")
_PASTED = re.compile(r'<pasted_content id="\w{1,40}">\n?|\n?</pasted_content id="\w{1,40}">')


def from_claude(prompt: str) -> str:
    """The user's own words in a prompt, if any, with a slash command as it was typed."""
    for name in _CONTEXT:
        first, *others = prompt.split(f"<{name}>")
        if others:
            prompt = (first + "".join(part.partition(f"</{name}>")[2] for part in others)).strip()
    if prompt.startswith("<command-"):
        return f"{tag(prompt, 'command-name')} {tag(prompt, 'command-args')}".strip()
    return "" if re.match(_CLAUDE, prompt) else _PASTED.sub("", prompt)


def from_codex(prompt: str) -> str:
    return "" if re.match(_CODEX, prompt) else prompt


def from_gemini(prompt: str) -> str:
    """Without the files that the user named with `@`, or what a hook added."""
    for added in ("--- Content from referenced files ---", "<hook_context>"):
        before, found, after = prompt.partition(added)
        if found:
            prompt = (before.strip() or after.partition("</hook_context>")[2]).strip()
    return "" if re.match(_GEMINI, prompt) else prompt


def from_copilot(prompt: str) -> str:
    return "" if re.match(_COPILOT, prompt) else prompt


def from_pi(prompt: str) -> str:
    """Pi puts a skill's text, and files named with `@`, before what the user typed."""
    for name in ("skill", "file"):
        if prompt.startswith(f"<{name} name="):
            prompt = prompt.rpartition(f"</{name}>")[2].strip()
    return prompt


def tag(markup: str, name: str) -> str:
    """The text inside the first element of that name."""
    return markup.partition(f"<{name}>")[2].partition(f"</{name}>")[0].strip()
