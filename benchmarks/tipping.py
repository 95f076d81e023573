"""Check each printed tipping point of "History conflicts" against direct fits.

python -m benchmarks.tipping [SEED ...]
"""

import sys

import adaptive_core as ac
from tests.borrowing.test_conclusions import direct_checks

if __name__ == "__main__":
    study = ac.example_study("conflict")
    for seed in map(int, sys.argv[1:] or ["1", "2"]):
        judged = ac.robustness(study, seed=seed)
        print(judged.table[["conclusion", "tipping_points"]].to_string(), flush=True)
        checks = direct_checks(study, judged)
        wrong = [claim for claim, agrees in checks.items() if not agrees]
        print(f"Seed {seed}: {len(checks) - len(wrong)} of {len(checks)} agree", *wrong, sep="\n")
