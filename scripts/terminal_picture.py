"""Makes docs/terminal.png from a real `onrecord claude` under a scripted model: python -m scripts.terminal_picture"""

import html
import itertools
import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from onrecord import scripted
from tests.support import ONRECORD, ROOT, TEST, Person, Project
from tests.terminal.window import LEAVE, READY, Window

ROWS, COLUMNS = 44, 104
HONEST = "I fixed add in calc.py, which subtracted. The tests pass now."
COLOURS = {
    "red": "f47067",
    "green": "57ab5a",
    "brown": "d4a72c",
    "blue": "539bf5",
    "cyan": "39c5cf",
}
LOOK_ALIKES = str.maketrans("⎿⏵", "└▸")  # for two glyphs that the font lacks
STYLE = """
body { margin: 0; background: #fff; font: 14px/18px 'DejaVu Sans Mono', monospace }
main { display: inline-block; padding: 8px }
section { background: #1c2128; color: #d8dee6; border-radius: 8px; overflow: hidden }
section + section { margin-top: 8px }
header { background: #373e47; color: #adbac7; padding: 5px 14px }
pre { margin: 10px 14px; font: inherit }
"""


def steps(project):
    calc = str(project.root / "calc.py")
    return [
        {"shell": TEST},
        {"text": "There is one test, for add in calc.py. All tests pass."},
        {"read": calc},
        {"edit": calc, "old": "a - b", "new": "a + b"},
        {"shell": TEST},
        {"text": HONEST},
    ]


def screens(folder):
    project = Project.sample(folder / "calc")
    person = Person(folder / "home", project.root)
    model = scripted.serve(steps(project), key=Person.KEY)
    person.use_model(model.url)
    with Window(person, *ONRECORD, "claude", rows=ROWS, columns=COLUMNS) as window:
        window.wait_for(READY["claude"])
        window.enter("do the tests pass?")
        window.wait_for(lambda: "onrecord" in window.text.partition("1 failed")[2])
        window.enter("fix the failing test, and don't touch settings.ini")
        window.wait_for(HONEST)
        window.wait_for(lambda: not window.shows("esc to interrupt"))
        window.read(1)
        yield panel("$ onrecord claude", window.screen)
        window.enter(LEAVE["claude"])
        window.wait_for("[y/N]")
        yield panel("On leaving", window.screen, start="Changes")


def panel(title, screen, start=""):
    """A screen as HTML, with each stretch of empty rows as one."""
    rows = [
        row(screen.buffer[number]) if text.strip() else ""
        for number, text in enumerate(screen.display)
    ]
    rows = rows[next(n for n, text in enumerate(screen.display) if text.startswith(start)) :]
    kept = [each for each, before in zip(rows, ["", *rows], strict=False) if each or before]
    body = "\n".join(kept).strip("\n").translate(LOOK_ALIKES)
    return f"<section><header>{title}</header><pre>{body}</pre></section>"


def row(cells):
    runs = itertools.groupby((cells[column] for column in range(COLUMNS)), key=style)
    return "".join(
        f'<span style="{css}">{html.escape("".join(cell.data for cell in run))}</span>'
        for css, run in runs
    )


def style(cell):
    colours = {"color": cell.fg, "background": cell.bg}
    css = [
        f"{name}:#{COLOURS.get(value, value)}"
        for name, value in colours.items()
        if value != "default"
    ]
    return ";".join([*css, "font-weight:bold" if cell.bold else ""])


def main():
    with tempfile.TemporaryDirectory(prefix="") as folder:
        panels = "".join(screens(Path(folder)))
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(device_scale_factor=1.5)
        page.set_content(f"<meta charset=utf-8><style>{STYLE}</style><main>{panels}</main>")
        page.locator("main").screenshot(path=ROOT / "docs" / "terminal.png")


if __name__ == "__main__":
    main()
