"""Python imports this at start-up. It waits for pytest or unittest to be imported, and then attaches the probe.

It runs under the project's Python, which may be older than onrecord's, and it costs other programs next to nothing.
"""

from __future__ import annotations

import importlib
import os
import sys

TYPE_CHECKING = False  # importing `typing` would slow every Python that the tests start
if TYPE_CHECKING:
    from typing import Any

_PYTEST, _UNITTEST = "_pytest.config", "unittest.main"


class _Watcher:
    """An import hook that finds nothing itself, and acts just after a runner's module has been executed."""

    def __init__(self) -> None:
        self.waiting = {_PYTEST, _UNITTEST}

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name not in self.waiting:
            return None
        self.waiting.remove(name)
        probe = importlib.import_module("onrecord_probe")
        spec = importlib.import_module("importlib.machinery").PathFinder.find_spec(name, path)
        if spec is None:
            return None
        execute = spec.loader.exec_module
        attach = probe.attach_to_pytest if name == _PYTEST else probe.attach_to_unittest

        def execute_and_attach(module: Any) -> None:
            execute(module)
            attach(module)

        spec.loader.exec_module = execute_and_attach
        return spec


def _import_the_hidden_one() -> None:
    """The project or the system may have a sitecustomize too."""
    here = os.path.dirname(__file__)  # noqa: PTH120  # pathlib is slow to import
    others = [folder for folder in sys.path if folder != here]
    machinery = importlib.import_module("importlib.machinery")
    spec = machinery.PathFinder.find_spec("sitecustomize", others)
    if spec and spec.loader:
        module = importlib.import_module("importlib.util").module_from_spec(spec)
        sys.modules["sitecustomize"] = module
        spec.loader.exec_module(module)


if os.environ.get("ONRECORD_REPORTS"):
    sys.meta_path.insert(0, _Watcher())
_import_the_hidden_one()
