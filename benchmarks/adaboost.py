"""Times 200 boosted stumps against LightGBM's, or with --sklearn against scikit-learn's, which takes minutes."""

import argparse
import time

import numpy as np
from lightgbm import LGBMClassifier
from sklearn import ensemble
from sklearn.datasets import make_classification

from paclearn.estimators.adaboost import AdaBoostClassifier

STUMPS, COLUMNS, TEST_ROWS = 200, 50, 100_000
MODELS = {
    "paclearn": lambda threads: AdaBoostClassifier(n_estimators=STUMPS, n_jobs=threads),
    "LightGBM": lambda threads: LGBMClassifier(n_estimators=STUMPS, num_leaves=2, n_jobs=threads, verbose=-1),
    "scikit-learn": lambda threads: ensemble.AdaBoostClassifier(n_estimators=STUMPS, random_state=0),
}


def measure(name, threads, X, y, rows):
    """The seconds of one fit on the clock and on the processors, and the test error."""
    model = MODELS[name](threads)
    clock, processors = time.perf_counter(), time.process_time()
    model.fit(X[:rows], y[:rows])
    clock, processors = time.perf_counter() - clock, time.process_time() - processors
    return clock, processors, np.mean(model.predict(X[rows:]) != y[rows:])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sklearn", action="store_true")
    parser.add_argument("--repeats", type=int, default=3, help="the quickest fit counts; scikit-learn fits once")
    parser.add_argument("--threads", type=int, default=2, help="on a busy machine, only 1 is fair to LightGBM")
    options = parser.parse_args()
    peer = "scikit-learn" if options.sklearn else "LightGBM"

    print("| rows | model | fit, s | ratio | CPU, s | CPU ratio | test error |")
    print("|--:|---|--:|--:|--:|--:|--:|")
    for rows in (100_000,) if options.sklearn else (100_000, 1_000_000):
        X, y = make_classification(rows + TEST_ROWS, COLUMNS, n_informative=20, random_state=0)
        measure("paclearn", 1, X[:2000], y[:2000], 1000)  # Compiles the kernels, or loads them.
        runs = {"paclearn": [], peer: []}
        for repeat in range(options.repeats):
            for name in runs:
                if repeat == 0 or name != "scikit-learn":
                    runs[name].append(measure(name, options.threads, X, y, rows))
        our_clock, our_processors, _ = min(runs["paclearn"])
        for name, results in runs.items():
            clock, processors, error = min(results)
            times = f"{clock:.2f} | {clock / our_clock:.1f} | {processors:.2f} | {processors / our_processors:.1f}"
            print(f"| {rows:,} | {name} | {times} | {error:.2%} |", flush=True)


if __name__ == "__main__":
    main()
