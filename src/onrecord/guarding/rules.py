"""What guard objects to in a diff. No I/O."""

from collections.abc import Callable, Iterator

from msgspec import Struct

from onrecord import config, globs, text
from onrecord.config import GuardSettings
from onrecord.errors import BadInput
from onrecord.guarding import secrets
from onrecord.residue.corpus import FileRole, role_of
from onrecord.trees.diff import SYMLINK, Diff, FileDiff, lines_of
from onrecord.trees.roles import is_test
from onrecord.turn import ChangeKind


class Objection(Struct, frozen=True):
    # sensitive-file, secret, protected, forbidden, conflict, settings, unscanned, unignored or tests
    kind: str
    file: str | None
    line: int | None
    message: str
    blocks: bool = True

    @property
    def sentence(self) -> str:
        place = f"{self.file}:{self.line}" if self.line else self.file
        return f"{place}: {self.message}" if place else self.message


def objections(diff: Diff, settings: GuardSettings) -> Iterator[Objection]:
    protected = globs.matcher(settings.protected, config.FILE_NAME)
    allowed = globs.matcher(settings.allow, config.FILE_NAME)
    for file in diff.files.values():
        if path := next(filter(protected, (file.old_path, file.path)), None):
            yield Objection(
                "protected", path, None, f"This path is protected by {config.FILE_NAME}."
            )
        if file.kind is ChangeKind.DELETED or diff.after.entries[file.path].mode == SYMLINK:
            continue
        if not allowed(file.path):
            yield from _secrets(file, exposed=_was_shielded(file, allowed))
        yield from _conflicts(file)
        if settings.forbidden and file.path != config.FILE_NAME:
            yield from _forbidden(file, settings.forbidden)
    if config.FILE_NAME in diff.files:
        yield from _changed_settings(diff, settings)


def _was_shielded(file: FileDiff, allowed: Callable[[str], bool]) -> bool:
    """It was renamed from a place where secrets are expected, so all its lines are new to this one."""
    return file.kind is ChangeKind.RENAMED and (
        allowed(file.old_path) or secrets.sensitive_name(file.old_path)
    )


def _secrets(file: FileDiff, *, exposed: bool) -> Iterator[Objection]:
    if secrets.sensitive_name(file.path) and not secrets.only_public(file.new_text):
        message = "A file of this name usually holds secrets. Unstage it and add it to .gitignore."
        yield Objection("sensitive-file", file.path, None, message)
        return
    if file.unread == "too large":
        yield Objection(
            "unscanned", file.path, None, "Too large to be searched for secrets.", blocks=False
        )
    lines, role = lines_of(file.new_text), role_of(file.path)
    unquoted = role is not FileRole.CODE or file.path.endswith(".sh")
    removed = () if exposed else file.removed
    known = {
        secret.value
        for line in removed
        for secret in secrets.secrets_in(line.text, unquoted=unquoted)
    }
    new_lines = list(enumerate(lines, 1)) if exposed else file.added
    for number, line in new_lines:
        found = secrets.secrets_in(
            line, lines[number] if number < len(lines) else "", unquoted=unquoted
        )
        if secret := next((secret for secret in found if secret.value not in known), None):
            message = f"This looks like {secret.what}. Take it out, and revoke it if it is real."
            made_up = not secret.certain and (
                is_test(file.path) or file.path.endswith((".md", ".rst"))
            )
            yield Objection("secret", file.path, number, message, blocks=not made_up)


def _conflicts(file: FileDiff) -> Iterator[Objection]:
    opening, closing = (
        [n for n, line in file.added if line.startswith(mark * 7 + " ")] for mark in "<>"
    )
    if opening and closing:
        message = "A merge conflict's markers are still here."
        yield Objection(
            "conflict",
            file.path,
            opening[0],
            message,
            blocks=role_of(file.path) is not FileRole.DOC,
        )


def _forbidden(file: FileDiff, phrases: tuple[str, ...]) -> Iterator[Objection]:
    for number, line in file.added:
        if phrase := next((phrase for phrase in phrases if phrase and phrase in line), None):
            shown = text.one_line(secrets.redacted(phrase))
            yield Objection(
                "forbidden", file.path, number, f"{config.FILE_NAME} forbids `{shown}`."
            )


def _changed_settings(diff: Diff, settings: GuardSettings) -> Iterator[Objection]:
    try:
        new = config.parse(diff.after.read(config.FILE_NAME)).guard
        globs.matcher(new.protected + new.allow, config.FILE_NAME)
    except BadInput as error:
        yield Objection("settings", config.FILE_NAME, None, str(error))
        return
    dropped = {*settings.protected} - {*new.protected} or {*settings.forbidden} - {*new.forbidden}
    if dropped or {*new.allow} - {*settings.allow}:
        message = "This loosens guard's rules. The old ones apply until it is committed."
        yield Objection("settings", config.FILE_NAME, None, message, blocks=False)
