"""The speed at which text is read and written."""

from pathlib import Path

import numpy as np

from harness import Row, Rows, Setup, case

READ_TARGET, WRITE_TARGET = 200, 100
# A fit that stops at once, so that the run is all reading and writing.
NO_FIT = {"rank": 1, "lambda_": 0, "time_limit": 0}


def _rate(setup: Setup, phase: str, file: Path, source: Path, **options: object) -> Row:
    """The megabytes of `file` in each second of `phase`, at best."""
    runs = [
        setup.lr.once.run("complete", source, **NO_FIT, **options) for _ in range(setup.repeats)
    ]
    seconds = min(run.summary["seconds"][phase] for run in runs)
    megabytes, target = file.stat().st_size / 1e6, READ_TARGET if phase == "read" else WRITE_TARGET
    return Row(
        label=phase,
        ours=f"{megabytes / seconds:.0f} MB/s ({megabytes:.0f} MB in {seconds:.2f} s)",
        target=f"{target} MB/s",
        met=megabytes / seconds >= target,
    )


@case
def files_triplets(setup: Setup) -> Rows:
    """Ten million ratings, in order of user as MovieLens has them, and in no order of item."""
    users, items, each, rng = 100_000, 20_000, 100, np.random.default_rng(0)
    endings = [f",{item},{rng.uniform(1, 5):.4f}\n" for item in rng.permutation(items)]
    with (source := setup.lr.output("triplets.csv")).open("w") as file:
        for user, first in enumerate(rng.integers(items - each, size=users)):
            file.write(str(user).join(["", *endings[first : first + each]]))
    yield _rate(setup, "read", source, source, triplets=True)


@case
def files_grid(setup: Setup) -> Rows:
    """A 50,000 × 200 table of seven-digit numbers, with 30% of them missing."""
    rng = np.random.default_rng(0)
    fields = np.char.mod("%.7g", rng.uniform(1, 1000, (1000, 200)))
    fields[rng.random(fields.shape) < 0.3] = ""
    source, filled = setup.lr.output("grid.csv"), setup.lr.output("filled.csv")
    source.write_text("".join(",".join(row) + "\n" for row in fields) * 50)
    yield _rate(setup, "read", source, source)
    yield _rate(setup, "write", filled, source, output=filled)
