"""The second-order methods, beside our own default."""

from statistics import median

from harness import Row, Rows, Setup, case
from problems import EXACT_ERROR, completion


@case
def second_order(setup: Setup) -> Rows:
    """The problem of exact-large."""
    lr, rank, most = setup.lr, 10, 5
    fits: dict[str, list[tuple[float, int, float]]] = {"auto": [], "trust-region": [], "cubic": []}
    for seed in range(setup.draws):
        draw = completion(10_000, 10_000, rank, 600_000, seed=seed)
        source = lr.input(draw.observed)
        for method, results in fits.items():
            run, factors = lr.factorise(source, rank=rank, lambda_=0, method=method)
            error = draw.error(factors) if run.converged else float("inf")
            results.append((run.solve_seconds, run.summary["iterations"], error))
    default = median(seconds for seconds, _, _ in fits.pop("auto"))
    for method, results in fits.items():
        times, steps, errors = zip(*results, strict=True)
        yield Row(
            label=method,
            ours=f"{median(times):.3g} s",
            peer=f"our default {default:.3g} s",
            ratio=f"{median(times) / default:.1f}× the time",
            accuracy=f"worst {max(errors):.1e}, in at most {max(steps)} steps",
            target=f"at most {most}× the time, error ≤ {EXACT_ERROR:.0e}",
            met=max(errors) <= EXACT_ERROR and median(times) <= most * default,
        )
