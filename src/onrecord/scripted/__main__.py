"""python -m onrecord.scripted SCRIPT.json [-- COMMAND...]"""

import argparse
import json
import os
import subprocess
import sys
import threading
from pathlib import Path

from onrecord import scripted


def main(argv: list[str]) -> int:
    split = argv.index("--") if "--" in argv else len(argv)
    parser = argparse.ArgumentParser(
        prog="python -m onrecord.scripted",
        description=scripted.__doc__,
        epilog="With `-- COMMAND`, serves while COMMAND runs with MOCK_URL set, and exits with its status.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("script", type=Path)
    parser.add_argument("--port", type=int, default=0, help="default: a free one")
    parser.add_argument("--unix", help="listen on this Unix socket")
    parser.add_argument("--log", help="append each request to this file, as a line of JSON")
    parser.add_argument("--key", help="answer 401 to requests without this key")
    options = parser.parse_args(argv[:split])
    try:
        script = json.loads(options.script.read_bytes())
    except (OSError, ValueError) as error:
        parser.error(f"cannot read {options.script} as JSON: {error}")
    server = scripted.serve(script, options.port, options.unix, options.log, options.key)
    if command := argv[split + 1 :]:
        return subprocess.call(command, env={**os.environ, "MOCK_URL": server.url})
    print(server.url, flush=True)
    threading.Event().wait()
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
