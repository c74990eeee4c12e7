import os
from contextlib import suppress
from pathlib import Path


def sh(box, script):
    """The output of a script that must succeed."""
    done = box.run(["bash", "-ec", script], timeout=60)
    assert done.exit_code == 0, done.output
    return done.output.strip()


def python(box, code):
    done = box.run(["python3", "-c", code], timeout=60)
    assert done.exit_code == 0, done.output
    return done.output.strip()


def nap():
    """A length of sleep by which a test can recognise its own processes."""
    return f"100.{int.from_bytes(os.urandom(4))}"


def sleepers(length):
    found = 0
    for file in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            found += file.read_bytes() == f"sleep\0{length}\0".encode()
    return found


def program(path, script):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
