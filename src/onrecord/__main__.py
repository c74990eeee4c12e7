"""The `onrecord` command."""

import atexit
import gc
import sys


def main() -> None:
    # Most commands are short and mostly imports, which make no garbage worth looking for, least of all on leaving.
    gc.set_threshold(500_000)
    atexit.register(gc.freeze)
    # Hooks run on every reply, so they skip the command-line library.
    if sys.argv[1:2] == ["hook"]:
        from onrecord.hooks import entry

        sys.exit(entry.main(sys.argv[2:]))
    from onrecord import cli

    cli.main()


if __name__ == "__main__":
    main()
