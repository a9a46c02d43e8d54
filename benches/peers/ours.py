"""Runs the `lr` command as a user would: from a file, to a file."""

import json
import subprocess
import sys
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import scipy.io
import scipy.sparse as sp

from peers import REPEATS, timed
from problems import Array, Factors

# A child's peak memory counts its parent's at the fork, so a small interpreter starts `lr`.
_PRINT_PEAK_MEMORY = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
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
    arrays: dict[str, Array]

    @property
    def factors(self) -> Factors:
        return Factors(self.arrays["u"], self.arrays["v"])


@dataclass(frozen=True)
class Lr:
    binary: Path
    scratch: Path

    def complete(self, observed: sp.coo_matrix, **options: float) -> Run:
        return self._best_run(self._completion(observed, options))

    def svd(self, matrix: Array | sp.coo_matrix, count: int) -> Run:
        return self._best_run(self._command("svd", matrix, "-o", {"rank": count}))

    def peak_bytes(self, observed: sp.coo_matrix, **options: float) -> int:
        """The peak resident memory of a completion, which must converge."""
        launcher = [sys.executable, "-I", "-c", _PRINT_PEAK_MEMORY]
        peak = int(subprocess.check_output(launcher + self._completion(observed, options)))
        return peak if sys.platform == "darwin" else 1024 * peak

    @property
    def _output(self) -> Path:
        return self.scratch / "output.npz"

    def _completion(self, observed: sp.coo_matrix, options: dict[str, float]) -> list[str]:
        return self._command("complete", observed, "--model", options)

    def _command(
        self, task: str, matrix: Array | sp.coo_matrix, output_flag: str, options: dict[str, float]
    ) -> list[str]:
        if sp.issparse(matrix):
            scipy.io.mmwrite(path := self.scratch / "input.mtx", matrix, symmetry="general")
        else:
            np.save(path := self.scratch / "input.npy", matrix)
        flags = [f"--{name.rstrip('_')}={value}" for name, value in options.items()]
        words = [self.binary, task, path, output_flag, self._output, "--json", "--quiet", *flags]
        return [str(word) for word in words]

    def _best_run(self, command: list[str]) -> Run:
        process_times, solve_times = [], []
        for _ in range(REPEATS):
            self._output.unlink(missing_ok=True)
            seconds, process = timed(partial(subprocess.run, command, stdout=subprocess.PIPE))
            if process.returncode not in (_CONVERGED, _STOPPED_SHORT):
                raise subprocess.CalledProcessError(process.returncode, command)
            summary = json.loads(process.stdout)
            process_times.append(seconds)
            solve_times.append(summary["seconds"]["solve"])
        with np.load(self._output) as arrays:
            converged = process.returncode == _CONVERGED
            return Run(min(process_times), min(solve_times), converged, summary, dict(arrays))
