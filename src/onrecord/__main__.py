"""The `onrecord` command."""

import sys


def main() -> None:
    # Hooks run on every reply, so they skip the command-line library.
    if sys.argv[1:2] == ["hook"]:
        from onrecord.hooks import entry

        sys.exit(entry.main(sys.argv[2:]))
    from onrecord import cli

    cli.main()


if __name__ == "__main__":
    main()
