"""Times the exact finders beside the floating-point programs that they replace. Prints Markdown tables."""

import time

import numpy as np
from scipy.optimize import LinearConstraint, linprog, milp
from scipy.sparse import eye_array, hstack
from sklearn.datasets import load_breast_cancer, load_digits

from paclearn.concepts import Halfspaces, Parities, Parity

TIME_LIMIT = 10


def timed(function, *arguments, **keywords):
    start = time.perf_counter()
    return function(*arguments, **keywords), time.perf_counter() - start


def row(*cells):
    print("|", " | ".join(f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in cells), "|")


def header(*names):
    row(*names)
    row(*["---"] * len(names))


def gaussian(m, n, noise=0.0):
    rng = np.random.default_rng(0)
    points = rng.normal(size=(m, n))
    return points, (points @ rng.normal(size=n) > 0.3) ^ (rng.random(m) < noise)


def signed_rows(points, labels):
    return np.column_stack([points, np.ones(len(points))]) * np.where(labels, 1, -1)[:, None]


def plain_program(points, labels):
    rows = signed_rows(points, labels)
    result = linprog(np.zeros(rows.shape[1]), A_ub=-rows, b_ub=-np.ones(len(rows)), bounds=(None, None))
    return {0: "yes", 2: "no"}.get(result.status, "fails")


def big_m_program(points, labels, margin=1e-4):
    """The errors of the best halfspace found, and a lower bound that covers only halfspaces of this margin."""
    rows = signed_rows(points, labels)
    rows /= np.abs(rows).sum(axis=1, keepdims=True)
    m, width = rows.shape
    is_error = np.append(np.zeros(width), np.ones(m))
    result = milp(
        is_error,
        integrality=is_error,
        bounds=(is_error - 1, 1),
        constraints=LinearConstraint(hstack([rows, (1 + margin) * eye_array(m)]), lb=margin),
        options={"time_limit": TIME_LIMIT},
    )
    return int((rows @ result.x[:width] <= 0).sum()), int(np.ceil(result.mip_dual_bound - 1e-4))


def separation():
    cancer, (pixels, digits) = load_breast_cancer(return_X_y=True), load_digits(return_X_y=True)
    samples = {
        "Gaussian, 50,000 x 20": gaussian(50_000, 20),
        "Gaussian, 2,000 x 100, 5% noise": gaussian(2000, 100, 0.05),
        "Breast cancer, 569 x 30": cancer,
        "Digits, 0 or not, 1,797 x 64": (pixels, digits == 0),
        "Digits, even or not, 1,797 x 64": (pixels, digits % 2 == 0),
    }
    header("Sample", "Separable", "Seconds", "Plain LP says", "Its seconds", "Ratio")
    for name, (points, labels) in samples.items():
        found, ours = timed(Halfspaces(points.shape[1]).consistent, points, labels)
        said, theirs = timed(plain_program, points, labels)
        row(name, "no" if found is None else "yes", ours, said, theirs, ours / theirs)


def minimisation():
    header("Rows, columns, noise", "Errors", "Proved", "Seconds", "Big-M errors", "Proved", "Seconds", "Ratio")
    for m, n, noise in [(40, 2, 0.5), (200, 2, 0.1), (200, 10, 0.1), (2000, 2, 0.1)]:
        points, labels = gaussian(m, n, noise)
        best, ours = timed(Halfspaces(n).minimise, points, labels, time_limit=TIME_LIMIT)
        (errors, lower), theirs = timed(big_m_program, points, labels)
        row(f"{m:,}, {n}, {noise:.0%}", best.errors, best.lower, ours, errors, lower, theirs, ours / theirs)


def parity(n=4096):
    rng = np.random.default_rng(0)
    points, target = rng.integers(2, size=(n + 50, n), dtype=np.int8), Parity(rng.choice(n, n // 2, replace=False))
    found, seconds = timed(Parities(n).consistent, points, target.predict(points))
    header("Variables", "Recovered", "Seconds")
    row(f"{n:,}", "yes" if found == target else "no", seconds)


if __name__ == "__main__":
    for table in (separation, minimisation, parity):
        table()
        print()
