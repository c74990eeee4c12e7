import pkgutil
import sys
import tempfile
from importlib import import_module
from pathlib import Path

import bench


def main(names):
    modules = {
        found.name: found
        for found in pkgutil.iter_modules(bench.__path__)
        if found.name != "__main__"
    }
    if unknown := set(names) - set(modules):
        sys.exit(f"No benchmark named {', '.join(unknown)}. There are: {', '.join(modules)}.")
    print("| Work | onrecord | Beside | Target | Met |\n|---|---|---|---|---|")
    for name in names or modules:
        rows = getattr(import_module(f"bench.{name}"), "rows", None)
        with tempfile.TemporaryDirectory(prefix="onrecord-bench-") as scratch:
            for row in rows(Path(scratch)) if rows else ():
                print(
                    "| " + " | ".join([*row[:4], "yes" if row.met else "**no**"]) + " |", flush=True
                )


main(sys.argv[1:])
