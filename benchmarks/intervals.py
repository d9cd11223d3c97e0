"""How often intervals hold a known truth, and shifts are claimed, with 24 simulated observers."""

import sys
from pathlib import Path

import numpy as np
from common import row

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from panels import CASE_V, SIGMA, claimed, coverage

RUNS = 500


def main() -> None:
    kinds = "ratings", "pairs", "hybrid"
    row(f"95% intervals, {RUNS} runs", "coverage", "slope", "bias")
    cases = [(kind, CASE_V) for kind in kinds] + [("hybrid", SIGMA / 2), ("hybrid", SIGMA)]
    for kind, noise in cases:
        share, slope, bias = coverage(kind, RUNS, noise)
        row(f"  {kind}, noise {noise:.2f} JOD", f"{share:.1%}", f"{slope:.3f}", f"{bias:+.3f}")
    row("Runs that claim a shift", "none planted", "scale only", "0.5 planted")
    for kind in kinds:
        shares = (
            [bool(plain or adjusted) for plain, adjusted in claimed(kind, RUNS)],
            [bool(adjusted) for _, adjusted in claimed(kind, RUNS, stretch=1.3)],
            [plain.get("splats", 0) < 0 for plain, _ in claimed(kind, RUNS // 3, shift=-0.5)],
        )
        row(f"  {kind}", *(f"{np.mean(share):.1%}" for share in shares))


if __name__ == "__main__":
    main()
