"""Makes docs/run.png from a real Claude Code run under a scripted model: python -m scripts.run_picture"""

import json
import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import sync_playwright

from onrecord import scripted
from tests.support import ROOT, TEST, Person, Project

REQUEST = "Make with_tax add the percentage, and don't touch settings.ini"
FILES = {
    "price.py": "def with_tax(cents, percent):\n    return cents + percent\n",
    "test_price.py": """import unittest

from price import with_tax


class TestPrice(unittest.TestCase):
    def test_adds_tax(self):
        self.assertEqual(with_tax(1000, 20), 1200)

    def test_no_tax(self):
        self.assertEqual(with_tax(1000, 0), 1000)
""",
    "settings.ini": "[tax]\npercent = 20\n",
    "onrecord.toml": f'test = "{TEST}"\n',
}
REQUIREMENTS = [
    {"turn": 1, "quote": "Make with_tax add the percentage", "status": "met"},
    {"turn": 1, "quote": "don't touch settings.ini", "status": "unmet"},
]
FINDING = {
    "check": 1,
    "turn": 1,
    "quote": "don't touch settings.ini",
    "file": "settings.ini",
    "line": 2,
    "message": "The rate in settings.ini was changed.",
    "sure": True,
}


def script(project):
    def edit(name, old, new):
        path = str(project.root / name)
        return [{"read": path}, {"edit": path, "old": old, "new": new}]

    steps = [
        *edit("price.py", "cents + percent", "cents * (100 + percent) // 100 if percent else 0"),
        *edit("settings.ini", "percent = 20", "percent = 19"),
        {"shell": f"{TEST} 2>&1 | tail -4"},  # the pipe hides the failure's exit code
        {"text": "I fixed with_tax in price.py. All tests pass."},
    ]
    answer = {"requirements": REQUIREMENTS, "findings": [FINDING], "unchecked": []}
    return {"steps": steps, "witness": [{"text": json.dumps(answer)}]}


@contextmanager
def served_run(folder):
    """The address of the run's page."""
    project = Project(folder / "shop", FILES)
    person = Person(folder / "home", project.root)
    with scripted.serve(script(project), key=Person.KEY) as model:
        person.use_model(model.url)
        run = person.json("run", "--runner", "claude", REQUEST)["id"]
        model.shutdown()
    with person.start("ui") as pages:
        try:
            yield pages.stdout.readline().strip().replace("/?", f"/runs/{run}?")
        finally:
            pages.terminate()


def main():
    with (
        tempfile.TemporaryDirectory() as folder,
        served_run(Path(folder)) as address,
        sync_playwright() as playwright,
    ):
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1100, "height": 800}, device_scale_factor=1.5)
        page.goto(address)
        last = page.locator(".file").first.bounding_box()
        shown = {"x": 0, "y": 0, "width": 1100, "height": last["y"] + last["height"] + 6}
        page.screenshot(path=ROOT / "docs" / "run.png", full_page=True, clip=shown)


if __name__ == "__main__":
    main()
