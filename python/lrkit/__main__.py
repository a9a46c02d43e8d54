"""The command `lr`."""

import signal
import sys

from . import _native


def main() -> int:
    """Run the command on this process's arguments, and return its exit status."""
    # Python's handler would not run before the command ends, so leave Ctrl-C to the command.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.command(["lr", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
