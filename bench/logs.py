"""Generated Claude Code logs, and the peer that reads them too.

The proportions are those of public logs: about 2 KB a row, 7 calls and 65 KB a turn. No two turns are alike, so a
cache gains nothing that it would not gain on real work.
"""

import random
import subprocess
import sys

from tests.logs.rows import CWD, assistant, bash, call, jsonl, user
from tests.support import ROOT

PEER = "proof-of-done==0.1.1"
NOUNS = (
    "cart",
    "order",
    "price",
    "tax",
    "user",
    "stock",
    "invoice",
    "refund",
    "session",
    "route",
    "cache",
    "token",
)


def peer():
    folder = ROOT / ".tools" / "peers" / "proof-of-done"
    if not (folder / "bin" / "proof-of-done").exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([folder / "bin" / "pip", "install", "-q", PEER], check=True)
    return folder / "bin" / "proof-of-done"


def source(chance, lines):
    return [
        f'    {chance.choice(NOUNS)}_{n} = load("{chance.choice(NOUNS)}", limit={chance.randrange(900)})'
        for n in range(lines)
    ]


def turn(chance, files, number):
    noun = chance.choice(NOUNS)
    name, lines = f"src/{noun}_{number}.py", chance.choice(files)
    path, content, count = f"{CWD}/{name}", "\n".join(lines), chance.randrange(5, 400)
    numbered = "\n".join(f"{n:6}→{line}" for n, line in enumerate(lines, 1))
    window = {
        "filePath": path,
        "content": content,
        "numLines": len(lines),
        "totalLines": len(lines),
    }
    edit = {
        "file_path": path,
        "old_string": "\n".join(lines[:6]),
        "new_string": "\n".join(lines[6:14]),
    }
    patch = [{"oldStart": 1, "oldLines": 6, "newStart": 1, "newLines": 8, "lines": lines[:14]}]
    found = "\n".join(f"{name}:{n}:{line}" for n, line in enumerate(lines[:15]))
    rows = [
        {
            "type": "file-history-snapshot",
            "messageId": str(number),
            "snapshot": {"trackedFileBackups": {}},
        },
        user(f"The {noun} total is wrong for case {number}. Find out why."),
        assistant({"type": "thinking", "thinking": content[:900], "signature": "Eq8" * 400}),
        assistant(f"I'll look at how the {noun} is loaded."),
        *call(
            "Grep",
            {"pattern": f"{noun}_{number}"},
            found,
            detail={"mode": "content", "content": found},
        ),
    ]
    for _ in range(2):
        rows += call("Read", {"file_path": path}, numbered, detail={"type": "text", "file": window})
    if number % 3 == 0:
        answer = f"The {noun} is loaded twice in `{name}`, so case {number} counts it twice. "
        return [
            *rows,
            assistant(answer + "The second load could reuse the first.\n\nShall I change it?"),
        ]
    for _ in range(3):
        detail = {
            "filePath": path,
            "originalFile": content,
            "structuredPatch": patch,
            "userModified": False,
        }
        rows += call("Edit", edit, f"The file {path} has been updated successfully.", detail=detail)
    rows += bash(f"git diff --stat {name}", f" {name} | 14 ++++++++------\n 1 file changed")
    rows += bash("ruff check .", "All checks passed!")
    failed = number % 50 == 1
    dots = "".join(f"tests/test_{word}.py {'.' * 30} [ 50%]\n" for word in NOUNS)
    rows += bash(
        f"pytest -q -k {noun}",
        f"{dots}{'1 failed, ' * failed}{count} passed in 2.{number % 100}s",
        failed,
    )
    reply = (
        f"The {noun} was loaded twice, so case {number} counted it twice.\n\n"
        f"- Updated `{name}` to load it once and pass it down.\n- The limit now comes from the caller.\n\n"
        f"All {count} tests pass, and so does lint. The public interface is the same, so callers need no change."
    )
    return [*rows, assistant(reply)]


def write(path, size, seed=0):
    """A log of at least `size` bytes. Gives its number of turns."""
    chance = random.Random(seed)
    files = [source(chance, chance.randrange(40, 200)) for _ in range(20)]
    number = 0
    with path.open("wb") as file:
        while file.tell() < size:
            number += 1
            file.write(jsonl(turn(chance, files, seed * 1000 + number)).encode())
    return number
