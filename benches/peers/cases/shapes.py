"""Completion on shapes that nothing was tuned to, beside the fastest peer that is as accurate."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from statistics import geometric_mean

import scipy.sparse as sp

import rivals
from harness import Row, Rows, Setup, case
from ours import Lr, Run
from problems import EXACT_ERROR, Completion, Factors, Shape, rms

NOISE = 0.2
MEAN_SPEEDUP, THREAD_SPEEDUP, TENFOLD_TIME = 5, 1.7, 15
# A peer is stopped at this many times our time, kept within these seconds. We get the longer.
PATIENCE, LEAST_WAIT, LONGEST_WAIT = 10, 1, 8
# How near a peer must come to our objective, or to our error on held-out cells.
SAME_OBJECTIVE, SAME_ERROR = 1e-6, 0.01
# Below this many cells the start of a process outweighs the fit, so our solve alone is timed.
TINY = 10_000
# Imputers, which hold the whole table, run where at least this share of it is known.
DENSE = 0.25
# Timings of a few milliseconds differ by this much from run to run.
JITTER = 1.1


@dataclass(frozen=True)
class Job:
    """A shape, whether it has noise, and which of `--rank` and `--lambda` are given."""

    shape: Shape
    noisy: bool
    ranked: bool = False
    penalised: bool = False

    @cached_property
    def data(self) -> tuple[Completion, sp.coo_matrix]:
        return self.shape.draw(NOISE if self.noisy else 0)

    @property
    def lam(self) -> float:
        """About the spectral norm of evenly spread noise, which a penalty must just exceed."""
        m, n, known = self.shape.m, self.shape.n, self.shape.known
        return float(f"{1.1 * NOISE * self.noisy * known**0.5 * (m**0.5 + n**0.5):.2g}")

    @property
    def options(self) -> dict[str, object]:
        rank: dict[str, object] = {"rank": self.shape.rank} if self.ranked else {}
        return rank | ({"lambda_": self.lam} if self.penalised else {})

    def __str__(self) -> str:
        flags = " ".join(f"--{name.rstrip('_')} {value:g}" for name, value in self.options.items())
        return f"{self.shape}, {'noisy' if self.noisy else 'exact'}, " + (
            f"`{flags}`" if flags else "no options"
        )

    def fit(self, lr: Lr, **options: object) -> tuple[float, Run, Factors]:
        """Our seconds, and what we found. Cells with a sign never get a link, so that is u vᵀ."""
        observed = self.data[0].observed
        sp.save_npz(source := lr.output("input.npz"), observed, compressed=False)
        run, found = lr.factorise(source, time_limit=LONGEST_WAIT, **self.options, **options)
        return run.solve_seconds if observed.nnz < TINY else run.process_seconds, run, found


exact = partial(Job, noisy=False, ranked=True, penalised=True)
capped = partial(Job, noisy=True, ranked=True, penalised=True)
convex = partial(Job, noisy=True, penalised=True)
automatic = partial(Job, noisy=True)

JOBS = (
    exact(Shape(10, 5, 1, 0.7)),
    exact(Shape(100_000, 100_000, 1, 0.0001)),
    exact(Shape(200_000, 40, 3, 0.25)),
    exact(Shape(300, 20_000, 7, 0.08)),
    exact(Shape(5000, 3000, 17, 0.04, power_law=True)),
    exact(Shape(1200, 1000, 50, 0.3)),
    exact(Shape(600, 500, 130, 0.99)),
    capped(Shape(60, 40, 3, 0.5)),
    capped(Shape(30_000, 8000, 7, 0.004, power_law=True)),
    capped(Shape(2000, 500, 17, 0.99)),
    capped(Shape(700, 600, 130, 0.7)),
    convex(Shape(3000, 2000, 7, 0.05)),
    convex(Shape(400, 2500, 50, 0.4)),
    automatic(Shape(2000, 1500, 17, 0.1), noisy=False),
    automatic(Shape(50_000, 200, 3, 0.1), noisy=False),
    automatic(Shape(10, 5, 1, 0.7)),
    automatic(Shape(200, 30, 3, 0.8)),
    automatic(Shape(50, 3000, 7, 0.5)),
    automatic(Shape(10_000, 3000, 3, 0.007, power_law=True)),
    automatic(Shape(400, 300, 50, 0.9)),
)


def _told_peer(job: Job, found: Factors, deadline: float) -> tuple[str, float | None]:
    """The fastest of cmfrec's methods to be exact, or to reach our objective, at the right rank."""
    problem = job.data[0]
    if job.noisy:
        score = partial(Factors.objective, observed=problem.observed, lam=job.lam)
        rank, lam, goal = found.u.shape[1], job.lam, score(found) * (1 + SAME_OBJECTIVE)
    else:
        # A penalty steadies the peer. This one is too small to cost it the goal.
        rank, lam, goal = problem.rank, EXACT_ERROR / 10, EXACT_ERROR
    fit, best = partial(rivals.factorise, problem.observed, k=rank, lambda_=lam), None
    name = "cmfrec"
    for method in rivals.METHODS:
        reach = partial(rivals.seconds_to_reach, method, fit, score if job.noisy else problem.error)
        seconds = rivals.apart(partial(reach, goal, deadline))
        if seconds is not None and seconds < deadline:
            name, best, deadline = method, seconds, seconds
    return name, best


def _untuned_peer(job: Job, error: float, deadline: float) -> tuple[str, float | None]:
    """The fastest peer to come near our error. If all end short of it, the most accurate."""
    peers = rivals.UNTUNED | (rivals.IMPUTERS if job.shape.known >= DENSE else {})
    (problem, test), ended, near = job.data, [], None
    for name, peer in peers.items():
        run = partial(rivals.seconds_and_error, peer, problem.observed, test, deadline)
        if result := rivals.apart(run):
            seconds, theirs = result
            ended.append((theirs, f"{name} (RMSE {theirs:.3f})", seconds))
            if theirs <= (1 + SAME_ERROR) * error and seconds < deadline:
                near, deadline = ended[-1][1:], seconds
    return near or (min(ended)[1:] if len(ended) == len(peers) else ("every peer", None))


def _race(lr: Lr, job: Job) -> tuple[float, Row]:
    """Our speed over the peer's, or a lower bound on that if the peer was stopped."""
    ours, run, found = job.fit(lr)
    (problem, test), deadline = job.data, min(max(PATIENCE * ours, LEAST_WAIT), LONGEST_WAIT)
    error = rms(found.misfit(test)) if job.noisy else problem.error(found)
    if job.noisy and not job.penalised:
        peer, theirs = _untuned_peer(job, error, deadline)
    else:
        peer, theirs = _told_peer(job, found, deadline)
    # A stopped peer counts for no more than the patience, however short our own time.
    speedup = min(PATIENCE, deadline / ours) if theirs is None else theirs / ours
    return speedup, Row(
        label=str(job),
        ours=f"{ours:.3g} s",
        peer=f"{peer} over {deadline:.2g} s" if theirs is None else f"{peer} {theirs:.3g} s",
        ratio=f"over {speedup:.3g}×" if theirs is None else f"{speedup:.1f}×",
        accuracy=f"RMSE {error:.3f}" if job.noisy else f"error {error:.0e}",
        target="no slower",
        met=speedup >= 1 and run.converged and (job.noisy or error <= EXACT_ERROR),
    )


@case
def untuned_shapes(setup: Setup) -> Rows:
    speedups = []
    for job in JOBS:
        speedup, row = _race(setup.lr, replace(job))
        speedups.append(speedup)
        yield row
    mean = geometric_mean(speedups)
    target, met = f"{MEAN_SPEEDUP}× faster", mean >= MEAN_SPEEDUP
    yield Row(label="geometric mean", ours="", ratio=f"{mean:.1f}×", target=target, met=met)


@case
def two_threads(setup: Setup) -> Rows:
    for job, least in (
        (capped(Shape(30_000, 8000, 17, 0.008, power_law=True)), THREAD_SPEEDUP),
        (automatic(Shape(10_000, 3000, 7, 0.015)), THREAD_SPEEDUP),
        (exact(Shape(200, 100, 3, 0.2)), 1 / JITTER),
        (automatic(Shape(200, 30, 3, 0.8)), 1 / JITTER),
    ):
        one, two = (job.fit(setup.lr, threads=count)[1].solve_seconds for count in (1, 2))
        yield Row(
            label=str(job),
            ours=f"{two:.3g} s",
            peer=f"one thread {one:.3g} s",
            ratio=f"{one / two:.2f}×",
            target=f"{least:.2g}× faster",
            met=one >= least * two,
        )


@case
def tenfold_cells(setup: Setup) -> Rows:
    small, large = Shape(4000, 1000, 7, 0.04), Shape(40_000, 10_000, 7, 0.004)
    for mode in (exact, capped, automatic):
        before, after = (mode(shape).fit(setup.lr)[0] for shape in (small, large))
        yield Row(
            label=str(mode(large)),
            ours=f"{after:.3g} s",
            peer=f"a tenth of each side {before:.3g} s",
            ratio=f"{after / before:.1f}× the time",
            target=f"at most {TENFOLD_TIME}×",
            met=after <= TENFOLD_TIME * before,
        )


@case
def instruction_sets(setup: Setup) -> Rows:
    for job in (exact(Shape(2000, 1500, 17, 0.1)), automatic(Shape(500, 200, 3, 0.2))):
        widest, _, expected = job.fit(setup.lr)
        difference_of = Completion(job.data[0].observed, expected).error
        # Rounding sends the sampler down another path, as another seed does.
        bound = EXACT_ERROR if job.options else 2 * difference_of(job.fit(setup.lr.once, seed=1)[2])
        for simd in ("avx2", "portable"):
            seconds, run, found = job.fit(replace(setup.lr, simd=simd))
            difference = difference_of(found)
            yield Row(
                label=f"{simd}, {job}",
                ours=f"{seconds:.3g} s",
                peer=f"the widest {widest:.3g} s",
                ratio=f"{seconds / widest:.1f}× the time",
                accuracy=f"differs by {difference:.0e}",
                target=f"≤ {bound:.0e}" + ("" if job.options else ", twice another seed's change"),
                met=run.converged and difference <= bound,
            )
