"""Times `lr` beside its peers in one run, and prints a Markdown table.

`cargo xtask bench` builds `lr`, installs the peers and runs this. Set LR_PEER_PYTHON to use an
interpreter that already has them. The exit status is 1 if a target is not met.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from cases import CASES, Setup, Skipped
from ours import Lr

COLUMNS = ("Case", "Ours", "Peer", "Ratio", "Accuracy", "Target", "Met")
DATA = Path(__file__).resolve().parents[3] / "shared/data"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="cargo xtask bench", description=__doc__)
    add = parser.add_argument
    add("cases", nargs="*", metavar="CASE", help=f"{', '.join(CASES)} (default: all)")
    add("--lr", type=Path, required=True, help="the binary to time")
    add("--data", type=Path, default=DATA, help="holds ratings/ (default: ../shared/data)")
    add("--draws", type=int, default=20, help="random problems per exact case (default: 20)")
    add("--peer-draws", type=int, default=5, help="how many of them the peer gets (default: 5)")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.cases if name not in CASES]:
        parser.error(f"there is no case {unknown[0]}; choose from {', '.join(CASES)}")
    if arguments.draws < 1:
        parser.error("--draws must be at least 1")
    return arguments


def print_row(*cells: str) -> None:
    padded = cells + ("",) * (len(COLUMNS) - len(cells))
    print("|", " | ".join(padded), "|", flush=True)


def main() -> int:
    arguments = parse_arguments()
    print_row(*COLUMNS)
    print_row(*"-" * len(COLUMNS))
    all_met = True
    with tempfile.TemporaryDirectory() as scratch:
        lr = Lr(arguments.lr.resolve(), Path(scratch))
        setup = Setup(lr, arguments.data, arguments.draws, arguments.peer_draws)
        for name in arguments.cases or CASES:
            try:
                row = CASES[name](setup)
            except Skipped as reason:
                print_row(name, f"skipped: {reason}")
                continue
            verdict = "yes" if row.met else "**no**"
            print_row(name, row.ours, row.peer, row.ratio, row.accuracy, row.target, verdict)
            all_met &= row.met
    return 0 if all_met else 1


if __name__ == "__main__":
    sys.exit(main())
