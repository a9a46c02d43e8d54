"""Runs the `lr` command as a user would: from a file, to a file."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import scipy.io
import scipy.sparse as sp

from problems import Array, Factors
from timing import timed, wait_until_idle

# A child's peak memory counts its parent's at the fork, so a small interpreter starts `lr`.
_PRINT_PEAK_MEMORY = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""
# The exit statuses with which `lr` has written a result.
_CONVERGED, _STOPPED_SHORT = 0, 3


@dataclass(frozen=True)
class Run:
    process_seconds: float
    solve_seconds: float
    converged: bool
    summary: dict[str, Any]


@dataclass(frozen=True)
class Lr:
    binary: Path
    scratch: Path
    repeats: int
    # The widest kernels that it may use; by default the widest that the processor has.
    simd: str = ""

    @property
    def once(self) -> "Lr":
        """The same command without repeats, for a case that needs no best time."""
        return replace(self, repeats=1)

    def run(self, *words: object, **options: object) -> Run:
        """Runs any subcommand: `run("svd", path, rank=3)` is `lr svd PATH --rank=3`.

        In an option's name `_` stands for `-`, or is dropped at the end. `True` is a bare flag.
        """
        command = self._command(words, options)
        wait_until_idle()
        runs = [_run(command, self.simd) for _ in range(self.repeats)]
        fastest = min(runs, key=lambda run: run.process_seconds)
        return replace(fastest, solve_seconds=min(run.solve_seconds for run in runs))

    def peak_bytes(self, *words: object, **options: object) -> int:
        """The peak resident memory of a command, which must converge."""
        return self.measured(*words, **options)[1]

    def measured(self, *words: object, **options: object) -> tuple[Run, int]:
        """One run of a command, which must converge, and its peak resident memory."""
        launcher = [sys.executable, "-I", "-c", _PRINT_PEAK_MEMORY]
        command = launcher + self._command(words, options)
        seconds, output = timed(partial(subprocess.check_output, command))
        printed, peak = output.rsplit(maxsplit=1)
        summary, unit = json.loads(printed), 1 if sys.platform == "darwin" else 1024
        return Run(seconds, summary["seconds"]["solve"], True, summary), unit * int(peak)

    def output(self, name: str) -> Path:
        """A scratch path that holds no earlier result."""
        (path := self.scratch / name).unlink(missing_ok=True)
        return path

    def input(self, matrix: Array | sp.coo_matrix, stem: str = "input") -> Path:
        """A scratch file that holds `matrix`."""
        if sp.issparse(matrix):
            scipy.io.mmwrite(path := self.output(f"{stem}.mtx"), matrix, symmetry="general")
        else:
            np.save(path := self.output(f"{stem}.npy"), matrix)
        return path

    def factorise(self, source: Path, **options: object) -> tuple[Run, Factors]:
        """A completion with `lambda_`, whose model is a plain product of factors."""
        run = self.run("complete", source, model=(model := self.output("model.npz")), **options)
        with np.load(model) as arrays:
            return run, Factors(arrays["u"], arrays["v"])

    def _command(self, words: tuple[object, ...], options: dict[str, object]) -> list[str]:
        flags = [
            "--" + name.rstrip("_").replace("_", "-") + ("" if value is True else f"={value}")
            for name, value in options.items()
        ]
        return [str(word) for word in (self.binary, *words, *flags, "--json", "--quiet")]


def _run(command: list[str], simd: str) -> Run:
    env = os.environ | {"LR_SIMD": simd} if simd else None
    seconds, process = timed(
        partial(subprocess.run, command, capture_output=True, text=True, env=env)
    )
    if process.returncode not in (_CONVERGED, _STOPPED_SHORT):
        raise RuntimeError(f"{' '.join(command)}: status {process.returncode}\n{process.stderr}")
    summary = json.loads(process.stdout)
    return Run(seconds, summary["seconds"]["solve"], process.returncode == _CONVERGED, summary)
