"""The credentials in this process's environment, which must stay out of a ledger that forgets nothing.

In a run's changes, a placeholder under 20 characters that the base already held is let through. In a tree that is
stored, values that short are not searched for, and neither are earlier commits.
"""

import os
from collections.abc import Iterable

from onrecord import text
from onrecord.box.workspace import parts
from onrecord.environment import MODEL_KEYS
from onrecord.errors import BadInput
from onrecord.git import Repo

SHORTEST = 8  # a shorter one would match innocent text
# A shorter key that a project holds is a placeholder, as local model servers take.
_SHORTEST_ISSUED = 20
# Custom headers often hold no secret, and a project's own settings may set the same ones.
_VARIABLES = [
    name for name in (*MODEL_KEYS, "ONRECORD_PASSWORD") if name != "ANTHROPIC_CUSTOM_HEADERS"
]


def held() -> dict[str, str]:
    return {
        name: key for name in _VARIABLES if len(key := os.environ.get(name, "").strip()) >= SHORTEST
    }


def refuse_keys(written: str) -> None:
    for name, key in held().items():
        if key in written:
            raise BadInput(
                f"That holds the value of {name}, and the ledger forgets nothing.",
                "Take the key out.",
            )


def refuse_in_tree(repo: Repo, commit: str) -> None:
    for name, key in held().items():
        if len(key) >= _SHORTEST_ISSUED and (file := _file_with(repo, commit, key)):
            raise BadInput(
                f"{text.one_line(file)} holds the value of {name}, and the ledger forgets nothing.",
                "Take the key out, or have git ignore that file.",
            )


def in_commits(repo: Repo, base: str, commit: str, secrets: Iterable[str]) -> bool:
    """Whether any file, name or message in base..commit holds one of the secrets, in a submodule or LFS too."""
    secrets = list(secrets)
    changed = [(repo, base, commit), *parts.changed_submodules(repo, base, commit)]
    return any(_in_own_commits(*each, secrets) for each in changed)


def _in_own_commits(repo: Repo, base: str, commit: str, secrets: Iterable[str]) -> bool:
    listed = repo.run("rev-list", "--objects", commit, "--not", base)
    stored = repo.run(
        "cat-file",
        "--batch",
        stdin=b"".join(line.split(b" ")[0] + b"\n" for line in listed.splitlines()),
    )
    stored += b"".join(parts.changed_lfs(repo, base, commit))
    found = (secret for secret in secrets if secret.encode() in stored)
    return any(
        len(secret) >= _SHORTEST_ISSUED or not _file_with(repo, base, secret) for secret in found
    )


def _file_with(repo: Repo, commit: str, key: str) -> str | None:
    # The key goes in on standard input, where `ps` does not show it.
    names = repo.attempt("grep", "-lzF", "-f", "-", commit, "--", stdin=os.fsencode(key))
    return names.split(b"\0")[0].partition(b":")[2].decode(errors="replace") if names else None
