"""Each case is a change, the lines that it leaves stale, and near twins in the same tree that must be left alone."""

import pytest

from onrecord.residue.references import references, stale_references
from onrecord.trees.diff import Diff, MemoryTree

LOAD = "def load_user(key):\n    return key\n"
FETCH = "def fetch_user(key):\n    return key\n"
KEEP = "def keep():\n    pass\n"


def found(before, change):
    after = {path: content for path, content in (before | change).items() if content is not None}
    diff = Diff(MemoryTree(before), MemoryTree(after))
    return [f"{item.kind} {item.file}:{item.line}" for item in stale_references(diff)]


def test_section():
    before = {
        "docs/guide.md": "# Guide\n\n## Quick start\n\nSee [above](#quick-start).\n",
        "docs/other.md": "# Other\n\n[here](#quick-start-2)\n",
        "README.md": "[go](docs/guide.md#quick-start)\nSee the Quick start section.\nFor a quick start, run it.\n"
        "[not ours](https://example.org/#quick-start) [fine](docs/guide.md#guide)\n",
    }
    change = {"docs/guide.md": before["docs/guide.md"].replace("Quick start", "First steps")}
    assert found(before, change) == [
        "section README.md:1",
        "section README.md:2",
        "section docs/guide.md:5",
    ]


def test_a_section_that_only_changed_level_or_a_comment_in_a_block():
    before = {
        "a.md": "## Setup\n```\n# Build it\n```\n",
        "b.md": "[x](a.md#setup) See the Build it section.\n",
    }
    assert found(before, {"a.md": "### Setup\n"}) == []


def test_function():
    before = {
        "db.py": LOAD,
        "app.py": "from db import load_user\n\nload_user(1)\nload_user_list()\n",
        "job.py": "import db\n\ndb.load_user(1)  # old\n",
        "README.md": "Call load_user first.\n`load_user` was renamed.\n\n## Changelog\n\n- Add load_user\n",
        "CHANGELOG.md": "Add load_user\n",
    }
    stale = ["README.md:1", "app.py:1", "app.py:3", "job.py:3"]
    assert found(before, {"db.py": FETCH}) == [f"function {place}" for place in stale]


def test_a_moved_function_leaves_only_imports_from_its_old_home():
    before = {
        "db.py": LOAD + KEEP,
        "late.py": "from db import load_user\n",
        "app.py": "from db import load_user\nload_user(1)\n",
        "README.md": "Call `load_user`.\n",
    }
    change = {
        "db.py": KEEP,
        "users.py": LOAD,
        "app.py": "from users import load_user\nload_user(1)\n",
    }
    assert found(before, change) == ["function late.py:1"]
    assert found(before, change | {"db.py": "from users import load_user\n" + KEEP}) == []


@pytest.mark.parametrize(
    "twin",
    [
        LOAD + "load_user(1)\n",
        "from flask_login import load_user\nload_user(1)\n",
        "def f(load_user):\n    return load_user(1)\n",
        "def f(\n    a, load_user, b,\n):\n    return load_user(1)\n",
        "import vendor\nvendor.load_user(1)\n",
    ],
)
def test_a_namesake_is_left_alone(twin):
    assert (
        found({"db.py": LOAD + KEEP, "twin.py": twin, "a.md": "Use load_user.\n"}, {"db.py": KEEP})
        == []
    )


def test_a_common_word_counts_only_where_it_is_tied_to_the_name():
    before = {
        "jobs.py": "def run():\n    pass\n" + KEEP,
        "app.py": "import subprocess\nimport jobs\nsubprocess.run([])  # run it\njobs.run()\n",
        "README.md": "Now run the tests.\nOr call `jobs.run`.\n",
    }
    assert found(before, {"jobs.py": KEEP}) == ["function README.md:2", "function app.py:4"]


def test_a_method_but_not_an_override():
    cart = "class Cart(Base):\n    def total(self):\n        return self.net()\n"
    net = "    def net(self):\n        return {}\n"
    assert found({"a.py": cart + net.format(1)}, {"a.py": cart}) == ["function a.py:3"]
    assert found({"a.py": cart + net.format("super().net()")}, {"a.py": cart}) == []


@pytest.mark.parametrize(
    ("home", "definition", "user", "use"),
    [
        ("a.ts", "export const NAME = () => 1\n", "b.ts", "import { NAME } from './a'\n"),
        ("a.js", "function NAME() {}\n", "b.js", "const { NAME } = require('./a')\n"),
        ("a.js", "exports.NAME = () => 1\n", "b.js", "const a = require('./a'); a.NAME()\n"),
        ("a.go", "package a\nfunc NAME() {}\n", "b.go", "package a; func b() { NAME() }\n"),
        ("a.rs", "pub fn NAME() {}\n", "b.rs", "fn b() { crate::a::NAME(); }\n"),
        (
            "A.java",
            "class A { void NAME() {} }\n",
            "B.java",
            "class B { void b(A a) { a.NAME(); } }\n",
        ),
        ("a.rb", "def NAME\nend\n", "b.rb", "NAME\n"),
        ("a.c", "int NAME(void) { return 1; }\n", "b.c", "int b(void) { return NAME(); }\n"),
        ("A.cs", "class A { void NAME() {} }\n", "B.cs", "class B { void b(A a) { a.NAME(); } }\n"),
        ("a.php", "<?php function NAME() {}\n", "b.php", "<?php NAME();\n"),
        ("a.sh", "NAME() { :; }\n", "b.sh", "NAME now\n"),
    ],
)
def test_other_languages(home, definition, user, use):
    before = {home: definition.replace("NAME", "loadUser"), user: use.replace("NAME", "loadUser")}
    change = {home: definition.replace("NAME", "fetchUser")}
    assert found(before, change) == [f"function {user}:1"]
    assert found(before, change | {user: use.replace("NAME", "fetchUser")}) == []


def test_file():
    before = {
        "docs/setup.md": "one\n",
        "other/setup.md": "two\n",
        "scripts/deploy.sh": "echo\n",
        "README.md": "[a](docs/setup.md)\n[b](other/setup.md) and my-docs/setup.md and scripts/deploy.sh.bak\n",
        "other/index.md": "[c](setup.md)\n",
        "Makefile": "ship:\n\t./scripts/deploy.sh\n",
    }
    change = {"docs/setup.md": None, "docs/install.md": "one\n", "scripts/deploy.sh": None}
    assert found(before, change) == ["file Makefile:2", "file README.md:1"]


def test_a_module_that_went_but_not_one_that_became_a_package():
    before = {
        "pkg/__init__.py": "",
        "pkg/util.py": KEEP,
        "pkg/a.py": "from . import util\n",
        "b.py": "from pkg.util import keep\n",
        "pyproject.toml": 'tool = "pkg.util:keep"\n',
    }
    moved = {"pkg/util.py": None, "pkg/tools.py": KEEP}
    assert found(before, moved) == ["file b.py:1", "file pkg/a.py:1", "file pyproject.toml:1"]
    assert found(before, {"pkg/util.py": None, "pkg/util/__init__.py": KEEP}) == []


def test_a_moved_page_breaks_its_own_links():
    page = "[licence](LICENSE)\n"
    assert found({"LICENSE": "x", "a.md": page}, {"a.md": None, "docs/a.md": page}) == [
        "file docs/a.md:1"
    ]


def test_a_file_that_is_only_untracked():
    before = {"local.ini": "x", "README.md": "Edit local.ini.\n"}
    assert found(before, {"local.ini": None}) == ["file README.md:1"]
    assert found(before, {"local.ini": None, ".gitignore": "local.ini\n"}) == []


def test_terminology():
    guide = "Create a workspace first.\nEach workspace has members.\n"
    before = {
        "a.md": guide,
        "b.md": "Delete old workspaces.\nSet `workspace_id`.\n",
        "NEWS.md": "A workspace!\n",
    }
    assert found(before, {"a.md": guide.replace("workspace", "project")}) == ["terminology b.md:1"]
    assert found(before, {"a.md": guide.replace("workspace", "project", 1)}) == []


def test_a_flag_and_an_environment_variable():
    cli = 'parser.add_argument("--dry-run")\nos.environ["APP_TOKEN"]\nrun(["git", "--no-pager"])\n'
    before = {
        "cli.py": cli,
        "a.md": "Pass --dry-run.\nSet APP_TOKEN.\nTry --no-pager or --dry-run-all.\n",
    }
    assert found(before, {"cli.py": "pass\n"}) == ["terminology a.md:1", "terminology a.md:2"]
    assert (
        found(before, {"cli.py": "pass\n", "main.py": "x = 1\ny = 2\nz = 3\nw = 4\n" + cli}) == []
    )


def test_example():
    before = {
        "db.py": LOAD,
        "README.md": "```python\nload_user(1)\n```\n",
        "own.md": "```python\ndef load_user(): ...\nload_user()\n```\n",
        "examples/a.py": "from db import load_user\n",
    }
    assert found(before, {"db.py": FETCH}) == ["example README.md:2", "example examples/a.py:1"]


def test_enum():
    formats = 'class Format(Enum):\n    JSON = "json"\n    CSV = "csv"\n'
    before = {
        "formats.py": formats + '    XML = "xml"\n',
        "app.py": "from formats import Format\nFormat.XML\nOther.XML\n",
        "README.md": "| Format |\n|---|\n| json |\n| xml |\n| csv |\n\nMaven reads xml.\n\n- xml\n- html\n",
    }
    assert found(before, {"formats.py": formats}) == ["enum README.md:4", "enum app.py:2"]


def test_a_list_of_values_and_a_folder_of_skills():
    before = {
        "a.py": 'LEVELS = ["low", "medium", "high"]\n',
        **{f"skills/{name}/SKILL.md": name for name in ("plan", "review", "ship")},
        "README.md": "One of low, medium or high.\nA medium file.\n\n- `plan`\n- `review`\n- `ship`\n\nWe review it.\n",
    }
    change = {"a.py": 'LEVELS = ["low", "high"]\n', "skills/review/SKILL.md": None}
    assert found(before, change) == ["enum README.md:1", "enum README.md:5"]


def test_template():
    before = {
        "db.py": LOAD,
        "view.py": "render(page, user_name=name)\n",
        "agent.py": 'PROMPT = "Always call load_user first."\nOTHER_PROMPT = "Call load_users."\n',
        "templates/page.html": "{{ user_name }}\n{{ user_names }}\n",
    }
    change = {"db.py": FETCH, "view.py": "render(page, display_name=name)\n"}
    assert found(before, change) == ["template agent.py:1", "template templates/page.html:1"]


def test_references_say_where_each_stands():
    tree = MemoryTree(
        {"a.py": LOAD + "load_user(1)  # load_user\nreload_user()\n", "CHANGES.md": "load_user\n"}
    )
    places = [(item.line, item.place, item.defines) for item in references(tree, "load_user")]
    assert places == [(1, "code", True), (3, "code", False), (3, "comment", False)]


def test_a_task_of_make_or_npm():
    before = {
        "Makefile": "lint:\n\ttrue\nsure:\n\ttrue\nall:\n\ttrue\n",
        "package.json": '{"scripts": {"a": "echo }", "docs": "x", "docs:serve": "y"}}',
        "README.md": "Run `make lint`.\nAnd make sure of `make all`.\n`npm run docs`\n`npm run docs:serve`\n",
    }
    change = {
        "Makefile": "all:\n\ttrue\n",
        "package.json": before["package.json"].replace('"docs": "x", ', ""),
    }
    assert found(before, change) == ["example README.md:1", "example README.md:3"]


MIXIN = "class Request({}):\n    pass\n"
RIGHTLY_LEFT = {
    "an example's own names": (
        {
            "examples/a.py": LOAD + 'option("--shout")\n',
            "a.md": "Write load_user and pass --shout.\n",
        },
        {"examples/a.py": None},
    ),
    "a member that a new base offers": (
        {
            "a.py": MIXIN.format("object") + "    def get_json(self): ...\n",
            "b.py": "request.get_json()\n",
        },
        {"a.py": MIXIN.format("lib.Request")},
    ),
    "another library's name": (
        {"db.py": LOAD + KEEP, "a.md": "Uses `other.auth.load_user`.\n"},
        {"db.py": KEEP},
    ),
    "a note on a version": (
        {"db.py": LOAD + KEEP, "a.rst": ".. versionchanged:: 2\n\n    Added ``load_user``.\n"},
        {"db.py": KEEP},
    ),
    "a new title's old word": (
        {
            "a.md": "[Installation](#installation)\n## Installation\n",
            "b.md": "Installation takes a minute.\n",
        },
        {"a.md": "[Setup](#setup)\n## Setup\n"},
    ),
    "one argument for another": (
        {"setup.py": "setup(\n    zip_safe=False,\n)\n", "a.md": "Set `zip_safe`.\n"},
        {"setup.py": 'setup(\n    python_requires=">=3",\n)\n'},
    ),
    "a reader's file in an example": (
        {
            "test/keys/site.cert": "x",
            "a.md": "```\nread('./site.cert')\n```\n",
            "test/a.py": 'get("/keys/")\n',
        },
        {"test/keys/site.cert": None},
    ),
    "a method that the change calls on another type": (
        {"a.py": "class Job:\n    def set_result(self): ...\n", "b.py": "Job\nf.set_result(1)\n"},
        {"a.py": "class Job:\n    def go(self): future.set_result(1)\n"},
    ),
    "a stand-in for a built-in": (
        {"a.js": "let ReadableStream\nnew ReadableStream()\n"},
        {"a.js": "new ReadableStream()\n"},
    ),
    "a link into another repository": (
        {"lib/x.js": "x", "a.md": "https://example.org/some/one/blob/main/lib/x.js\n"},
        {"lib/x.js": None},
    ),
    "a flag that is declared in another way": (
        {"a.js": "cli.option('--delay')\n", "a.md": "Pass --delay.\n"},
        {"a.js": "const options = {\n  delay: {},\n}\n"},
    ),
    "a module that gathers its names": (
        {"all.js": "class BadKey {}\n", "a.js": "const { BadKey } = require('./all')\n"},
        {"all.js": "exports[name] = require(name)\n", "key.js": "class BadKey {}\n"},
    ),
    "a class that is passed on": (
        {"all.js": "class BadKey {}\n", "a.js": "const { BadKey } = require('./all')\n"},
        {"all.js": "exports.BadKey = require('./key')\n", "key.js": "class BadKey {}\n"},
    ),
    "a definition that was commented out": (
        {"db.py": LOAD},
        {"db.py": "# def load_user(key):\n#     load_user\n"},
    ),
}


@pytest.mark.parametrize(("before", "change"), RIGHTLY_LEFT.values(), ids=RIGHTLY_LEFT)
def test_rightly_left(before, change):
    assert found(before, change) == []
