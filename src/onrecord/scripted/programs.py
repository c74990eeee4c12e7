"""The tools of OpenCode, Gemini CLI and Copilot CLI, whichever API they are offered through."""

from onrecord.scripted.wire import Json, ScriptedCall, declared

_SHELLS = ("bash", "run_shell_command")  # one of these marks such a program
_NAMES = {
    "shell": _SHELLS,
    "read": ("read", "read_file", "view"),
    "write": ("write", "write_file", "create"),
    "edit": ("edit", "replace"),
}
_ARGUMENTS = {
    "content": ("content", "file_text"),
    "old": ("old_string", "oldString", "old_str"),
    "new": ("new_string", "newString", "new_str"),
    "shell": ("command",),
    **dict.fromkeys(("read", "write", "edit"), ("file_path", "filePath", "path")),
}


def call(step: Json, body: Json) -> ScriptedCall | None:
    """The step as a call of the tool that the request offers for it, if there is one."""
    schemas, extra = declared(body), step.get("input", {})
    if "mcp" in step:
        spellings = (f"onrecord-{step['mcp']}", f"mcp_onrecord_{step['mcp']}")
        return next((ScriptedCall(name, extra) for name in spellings if name in schemas), None)
    names = (name for kind in step.keys() & _NAMES for name in _NAMES[kind])
    name = next((name for name in names if name in schemas), None)
    if name is None or not schemas.keys() & _SHELLS:
        return None
    arguments = dict.fromkeys(schemas[name].get("required", ()), "A step.")
    for key in step.keys() & _ARGUMENTS:
        known = schemas[name]["properties"].keys() & _ARGUMENTS[key]
        arguments |= dict.fromkeys(known, step[key])
    return ScriptedCall(name, arguments | extra)
