"""The specification, which ships with the package. spec.md here is a link to docs/spec.md, and a copy in a wheel."""

from pathlib import Path


def page() -> str:
    return Path(__file__).with_name("spec.md").read_text(encoding="utf-8")
