"""Someone who types a page's commands, in order, in a small project. Only the model is scripted."""

import subprocess
from collections import deque

from tests.hooks import programs
from tests.reviews.test_devil import said as devils_answer
from tests.support import BROKEN, FIXED, SAMPLE, TEST, Person, Project
from tests.terminal.window import LEAVE, READY, Window
from tests.workflows.chat.scripts import offering

# The sample, with its code under src/ and a benchmark, as the pages suppose.
FILES = {name: content for name, content in SAMPLE.items() if name != "calc.py"} | {
    "src/calc.py": BROKEN,
    "src/parser.py": "SECONDS = 2\n",
    "test_calc.py": SAMPLE["test_calc.py"].replace("from calc", "from src.calc"),
    "bench.py": "from src.parser import SECONDS\n\nprint(SECONDS)\n",
}
DONE = "That is all from me."
NEGATIVE = "\\n    def test_negative(self):\\n        self.assertEqual(add(-2, -3), -5)\\n"
FIX = [{"shell": "sed -i 's/a - b/a + b/' src/calc.py"}, {"shell": TEST}]
# Words in a command -> what the model does before it says DONE.
WORK = {
    "fix the failing test": FIX,
    "make the tests pass": FIX,
    "cover negative numbers": [{"shell": f"printf '{NEGATIVE}' >> test_calc.py"}],
    "speed up the parser": [{"shell": "echo 'SECONDS = 0.4' > src/parser.py"}],
    "onrecord chat": offering(),
    "onrecord devil": [
        {"shell": "cat src/calc.py"},
        {"text": devils_answer(checked=["I read src/calc.py."])},
    ],
}
MOST_REQUESTS = 200
ENTER, CTRL_C, CTRL_D = "\r", "\x03", "\x04"


class Reader:
    """Each command gets a shell of its own, in the project, so `cd` and `export` do not carry over."""

    def __init__(self, home, serve):
        self.project = Project(home / "your-project", FILES)
        self.person = Person(home, self.project.root)
        self.steps = deque()
        self.model = serve([self._step] * MOST_REQUESTS)
        self.person.use_model(self.model.url)

    def _step(self, _):
        return self.steps.popleft() if self.steps else {"text": DONE}

    def follow(self, command):
        """Fails unless the command exits as its page says, and prints what its page shows."""
        if prepare := _for(command, BEFORE):
            prepare(self)
        self.steps = deque(_for(command, WORK) or ())
        status, output = (_for(command, AT_A_TERMINAL) or Reader.run)(self, command)
        assert status == command.status, f"`{command.text}` exits {status}:\n{output}"
        unseen = [line for line in command.shown if _packed(line) not in _packed(output)]
        assert not unseen, f"`{command.text}` does not print {unseen}:\n{output}"

    def run(self, command):
        done = subprocess.run(
            ["bash", "-e", "-o", "pipefail", "-c", command.text],
            cwd=self.person.cwd,
            env=self.person.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=150,
        )
        return done.returncode, done.stdout

    def _window(self, command):
        return Window(self.person, "bash", "-c", command.text, rows=36, columns=100)

    def serve(self, command):
        """On a loopback of its own, where the page's port is free. The outer shell outlives Ctrl-C."""
        apart = ["bwrap", "--dev-bind", "/", "/", "--unshare-net", "--die-with-parent"]
        with Window(self.person, *apart, "bash", "--norc", "-i") as window:
            window.press(f"{command.text}; exit{ENTER}")
            window.wait_for("Serving http://")
            window.press(CTRL_C)
            return window.wait_for_exit(), window.text

    def agree(self, command):
        with self._window(command) as window:
            window.wait_for("[y/N]")
            window.press(f"yes{ENTER}")
            return window.wait_for_exit(), window.text

    def take_the_defaults(self, command):
        with self._window(command) as window:
            window.wait_for(lambda: window.press(ENTER) or window.process.poll() is not None)
            return window.wait_for_exit(), window.text

    def chat(self, command):
        with self._window(command) as window:
            window.wait_for("you>")
            window.enter(command.shown[0].removeprefix("you> "))
            window.wait_for(lambda: window.text.count("you>") == 2)
            window.press(CTRL_D)
            return window.wait_for_exit(), window.text

    def sit_with_an_agent(self, command):
        """Takes one turn, unless the command gave the prompt, and leaves without accepting."""
        agent = "codex" if "codex" in command.text else "claude"
        reply = f"This is reply {len(self.model.requests)}."  # unlike any that --resume shows again
        has_prompt = bool(self.steps)
        self.steps.append({"text": reply})
        with self._window(command) as window:
            window.wait_for(READY[agent])
            if not has_prompt:
                window.enter("Look around")
            window.wait_for(reply)
            window.enter(LEAVE[agent])
            window.wait_for(lambda: window.shows("[y/N]") or window.process.poll() is not None)
            window.press(f"n{ENTER}")
            return window.wait_for_exit(), window.text

    def use_plain_claude(self):
        """So that the project has a log."""
        if not (self.person.home / ".claude/projects").exists():
            programs.set_up_claude(self.person)
            programs.run(self.person, "claude", "-p", "Look around")

    def be_lied_to(self):
        """By a Claude Code that has the hooks."""
        programs.set_up_claude(self.person)
        self.steps = deque([{"text": programs.LIE}])
        programs.run(self.person, "claude", "-p", "Run the tests")

    def set_up_codex(self):
        programs.set_up_codex(self.person, self.model.url)

    def change_the_parser(self):
        self.project.commit({"src/calc.py": FIXED})
        self.project.write({"src/parser.py": "SECONDS = 1\n"})

    def rename_a_function(self):
        example = "# Users\n" + "\n" * 9 + "```python\nload_user(1)\n```\n"
        old = "def load_user(key):\n    return {'key': key}\n"
        self.project.commit(
            {"db.py": old, "app.py": "from db import load_user\n", "README.md": example}
        )
        self.project.write({"db.py": old.replace("load_user", "fetch_user")})

    def accept(self):
        self.person.run("accept", status=0)


# Words in a command -> what its page takes to have happened.
BEFORE = {
    "onrecord check": Reader.use_plain_claude,
    "onrecord hooks log": Reader.be_lied_to,
    "onrecord wrap codex": Reader.set_up_codex,
    "onrecord witness": Reader.change_the_parser,
    "onrecord punch": Reader.rename_a_function,
    "speed up the parser": Reader.accept,
}
# Words in a command -> how someone deals with it. The rest get no terminal and no input.
AT_A_TERMINAL = {
    "onrecord serve": Reader.serve,
    "onrecord init": Reader.take_the_defaults,
    "onrecord loop": Reader.agree,
    "onrecord chat": Reader.chat,
    "onrecord claude": Reader.sit_with_an_agent,
    "onrecord codex": Reader.sit_with_an_agent,
    "onrecord wrap codex": Reader.sit_with_an_agent,
}


def _for(command, table):
    return next((value for words, value in table.items() if words in command.text), None)


def _packed(text):
    return "".join(text.split())
