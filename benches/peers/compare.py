"""Measures `lr` beside its peers in one run, and prints a Markdown table for each topic.

`cargo xtask bench` builds `lr`, installs the peers and runs this. Set LR_PEER_PYTHON to use an
interpreter that already has them. The exit status is 1 if a target is not met.
"""

import argparse
import importlib
import pkgutil
import sys
import tempfile
from pathlib import Path

import cases
from harness import TOPICS, Case, Setup, Skipped
from ours import Lr

COLUMNS = ("Case", "Ours", "Peer", "Ratio", "Accuracy", "Target", "Met")
DATA = Path(__file__).resolve().parents[3] / "shared/data"


def parse_arguments() -> argparse.Namespace:
    listing = "; ".join(f"{topic}: {', '.join(named)}" for topic, named in TOPICS.items())
    parser = argparse.ArgumentParser(prog="cargo xtask bench", description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help=f"topics or cases (default: all). {listing}")
    add("--lr", type=Path, required=True, help="the binary to measure")
    add("--data", type=Path, default=DATA, help="the data sets (default: ../shared/data)")
    add("--draws", type=int, default=20, help="random problems per case (default: 20)")
    add("--peer-draws", type=int, default=5, help="how many of them the peer gets (default: 5)")
    add("--repeats", type=int, default=3, help="a time is the best of this many (default: 3)")
    add("--slow-peers", action="store_true", help="run peers that take minutes, too")
    arguments = parser.parse_args()
    if unknown := set(arguments.names).difference(TOPICS, *TOPICS.values()):
        parser.error(f"there is no topic or case {min(unknown)}; choose from {listing}")
    if min(arguments.draws, arguments.repeats) < 1:
        parser.error("--draws and --repeats must be at least 1")
    return arguments


def print_row(*cells: str) -> None:
    padded = cells + ("",) * (len(COLUMNS) - len(cells))
    print("|", " | ".join(padded), "|", flush=True)


def print_case(name: str, case: Case, setup: Setup) -> bool:
    """Prints each row as it comes, and returns whether none missed its target."""
    all_met = True
    try:
        for row in case(setup):
            title = f"{name}: {row.label}" if row.label else name
            verdict = "yes" if row.met else "**no**"
            print_row(title, row.ours, row.peer, row.ratio, row.accuracy, row.target, verdict)
            all_met &= row.met
    except Skipped as reason:
        print_row(name, f"skipped: {reason}")
    return all_met


def print_topic(topic: str, wanted: list[str], setup: Setup) -> bool:
    chosen = [name for name in TOPICS[topic] if not wanted or topic in wanted or name in wanted]
    if chosen:
        print(f"\n## {topic}\n")
        print_row(*COLUMNS)
        print_row(*"-" * len(COLUMNS))
    verdicts = [print_case(name, TOPICS[topic][name], setup) for name in chosen]
    return all(verdicts)


def main() -> int:
    for module in pkgutil.iter_modules(cases.__path__, "cases."):
        importlib.import_module(module.name)
    given = parse_arguments()
    with tempfile.TemporaryDirectory() as scratch:
        lr = Lr(given.lr.resolve(), Path(scratch), given.repeats)
        setup = Setup(
            lr, given.data, given.draws, given.peer_draws, given.repeats, given.slow_peers
        )
        verdicts = [print_topic(topic, given.names, setup) for topic in TOPICS]
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
