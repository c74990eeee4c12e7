"""Adding hooks to a JSON settings file, and taking them out, with every other byte left as it was."""

import json
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any, NamedTuple

Groups = Mapping[str, Mapping[str, Any]]  # an event -> the group of hooks that it gets
_SPACE = re.compile(r"[\ufeff \t\r\n]*")
_DECODER = json.JSONDecoder()


class Damaged(ValueError):
    """The text is not settings that can be edited safely."""


class _Member(NamedTuple):
    key: str | None
    value: Any
    start: int  # of its key, if it has one
    at: int  # where its value begins
    end: int


def hooks_in(source: str) -> dict[str, list[Any]]:
    try:
        settings = json.loads(source.lstrip("\ufeff"))
    except (ValueError, RecursionError) as error:
        raise Damaged(f"is not valid JSON ({error})") from None
    hooks = settings.get("hooks", {}) if isinstance(settings, dict) else None
    if not isinstance(hooks, dict) or not all(
        isinstance(groups, list) for groups in hooks.values()
    ):
        raise Damaged('is not an object whose "hooks" maps each event to a list')
    return hooks


def added(source: str, groups: Groups) -> str:
    """Each group goes last, since Codex remembers which hooks are trusted by their positions."""
    for event, group in groups.items():
        top = _skip(source, 0)
        if (hooks := _find(source, top, "hooks")) is None:
            source = _append(source, top, "hooks", {event: [group]})
        elif (listed := _find(source, hooks.at, event)) is None:
            source = _append(source, hooks.at, event, [group])
        else:
            source = _append(source, listed.at, None, group)
    return source


def removed(source: str, ours: Callable[[Any], bool], spared: Collection[str] = ()) -> str:
    """Without our hooks, nor what held only them, apart from the keys in `spared`."""
    while found := next(_removable(source, ours, spared), None):
        container, member = found
        members = _members(source, container)
        place = members.index(member)
        if place:
            source = source[: members[place - 1].end] + source[member.end :]
        elif len(members) > 1:
            source = source[: member.start] + source[members[1].start :]
        else:
            source = source[: container + 1] + source[_skip(source, member.end) :]
    return source


def _removable(
    source: str, ours: Callable[[Any], bool], spared: Collection[str]
) -> Iterator[tuple[int, _Member]]:
    def all_ours(groups: Any) -> bool:
        inner = [group.get("hooks") if isinstance(group, dict) else None for group in groups]
        return bool(inner) and all(
            isinstance(hooks, list) and hooks and all(map(ours, hooks)) for hooks in inner
        )

    top = _skip(source, 0)
    if (hooks := _find(source, top, "hooks")) is None:
        return
    events = _members(source, hooks.at)
    if (
        events
        and "hooks" not in spared
        and all(all_ours(e.value) and e.key not in spared for e in events)
    ):
        yield top, hooks
    for event in events:
        if all_ours(event.value) and event.key not in spared:
            yield hooks.at, event
        for group in _members(source, event.at):
            if all_ours([group.value]):
                yield event.at, group
            elif isinstance(group.value, dict) and (inner := _find(source, group.at, "hooks")):
                listed = _members(source, inner.at) if isinstance(inner.value, list) else []
                yield from ((inner.at, hook) for hook in listed if ours(hook.value))


def _append(source: str, container: int, key: str | None, value: object) -> str:
    newline = "\r\n" if "\r\n" in source else "\n"
    step = found[1] if (found := re.search(r"\n([ \t]+)\S", source)) else "  "
    line = source[source.rfind("\n", 0, container) + 1 : container]
    outer = newline + line[: len(line) - len(line.lstrip(" \t"))]
    member = ("" if key is None else f"{json.dumps(key)}: ") + json.dumps(value, indent=step)
    member = outer + step + member.replace("\n", outer + step)
    if members := _members(source, container):
        return f"{source[: members[-1].end]},{member}{source[members[-1].end :]}"
    return source[: container + 1] + member + outer + source[_skip(source, container + 1) :]


def _find(source: str, container: int, key: str) -> _Member | None:
    return next(
        (member for member in reversed(_members(source, container)) if member.key == key), None
    )


def _members(source: str, container: int) -> list[_Member]:
    """Of the object or array that opens at that place, in text known to be valid."""
    members, place = [], _skip(source, container + 1)
    while source[place] not in "]}":
        key, start = None, place
        if source[container] == "{":
            key, place = _DECODER.raw_decode(source, place)
            place = _skip(source, _skip(source, place) + 1)
        value, end = _DECODER.raw_decode(source, place)
        members.append(_Member(key, value, start, place, end))
        place = _skip(source, end)
        place = _skip(source, place + 1) if source[place] == "," else place
    return members


def _skip(source: str, place: int) -> int:
    found = _SPACE.match(source, place)
    return found.end() if found else place
