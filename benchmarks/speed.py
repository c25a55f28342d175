"""Times the command as a whole process, on big, wide and everyday tables, beside its peers."""

import argparse
import compileall
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from importlib.util import find_spec
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

ADULT = Path(__file__).resolve().parents[2] / "shared" / "data" / "tables" / "adult.csv"
ROWS_AT_ONCE = 2**20


class Run(NamedTuple):
    seconds: float
    processor_seconds: float
    gigabytes: float = 0.0
    said: str = ""

    def __str__(self):
        return f"{self.seconds:.2f} s ({self.processor_seconds:.1f} s of CPU)"


def paclearn(*arguments, repeats=1, **environment):
    """The quickest of some runs of the command."""

    def once():
        start = time.perf_counter()
        command = [sys.executable, "-m", "paclearn", *map(str, arguments)]
        pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
        with subprocess.Popen(command, env=os.environ | environment, **pipes) as process:
            said = process.stderr.read()
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise SystemExit(f"{' '.join(command)} failed:\n{said}")
        return Run(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e9, said)

    return min(once() for _ in range(repeats))


def apart(function, *arguments):
    """Call in a new process. This one must stay small, since a child inherits its peak memory."""
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def timed(work, repeats=1):
    def once():
        clock, processors = time.perf_counter(), time.process_time()
        work()
        return Run(time.perf_counter() - clock, time.process_time() - processors)

    return min(once() for _ in range(repeats))


def write_table(path, rows, columns, decimals=None, categories=0):
    """Normal columns, and a noisy label that depends on ten of them, on a product, and on any category."""
    import numpy as np
    import polars as pl
    import pyarrow.parquet as pq

    rng = np.random.default_rng(0)

    def block(size):
        cells = rng.standard_normal((columns, size))
        cells = cells if decimals is None else cells.round(decimals)
        score = np.linspace(1.5, 0.2, 10) @ cells[:10] + cells[0] * cells[1] + rng.logistic(size=size)
        frame = {f"x{place}": column for place, column in enumerate(cells)}
        if categories:
            shop = rng.permutation(size) % categories
            frame["shop"], score = "shop " + pl.Series(shop).cast(pl.String), score + shop % 3 - 1
        return pl.DataFrame(frame | {"label": pl.Series(["no", "yes"]).gather((score > 0).astype(int))})

    first = block(min(rows, ROWS_AT_ONCE))
    if path.suffix == ".csv":
        return first.write_csv(path)
    with pq.ParquetWriter(path, first.to_arrow().schema) as writer:
        writer.write_table(first.to_arrow())
        for start in range(ROWS_AT_ONCE, rows, ROWS_AT_ONCE):
            writer.write_table(block(min(ROWS_AT_ONCE, rows - start)).to_arrow())


def table(path, *shape):
    if not path.exists():
        apart(write_table, path, *shape)
    return path


def time_lightgbm(path):
    import polars as pl
    from lightgbm import LGBMClassifier

    frame = pl.read_parquet(path)
    X, y = frame.drop("label").to_numpy(), (frame["label"] == "yes").to_numpy()
    return timed(lambda: LGBMClassifier(verbose=-1).fit(X, y))


def time_figs():
    import pandas as pd
    from imodels import FIGSClassifier

    frame = pd.read_csv(ADULT)
    X, y = pd.get_dummies(frame.drop(columns="label")).to_numpy(float), pd.factorize(frame["label"])[0]
    return timed(lambda: FIGSClassifier(max_rules=12).fit(X, y)), time.process_time()


def time_polars(path, model, out):
    """Reads the model's columns, and writes a line like ours for each row, from a sum so that all must be decoded."""
    import json

    import polars as pl

    names = [column["name"] for column in json.loads(model.read_text())["model"]["columns"]]
    high = pl.sum_horizontal(names) > 0
    answers = pl.scan_parquet(path).select(
        prediction=pl.when(high).then(pl.lit("yes")).otherwise(pl.lit("no")),
        probability=pl.when(high).then(0.9123456).otherwise(0.1234567),
        reason=pl.when(high).then(pl.lit("total 12: at least 10")).otherwise(pl.lit("total 2: below 10")),
    )
    return timed(lambda: answers.sink_csv(out))


def report(case, ours, peer, figure, target, met):
    print(f"| {case} | {ours} | {peer} | {figure} | {target} | {'yes' if met else '**no**'} |", flush=True)


def report_ratio(case, ours, name, peer, most):
    ratio = ours.seconds / peer.seconds
    report(case, ours, f"{name}: {peer}", f"ratio {ratio:.2f}", f"at most {most:.2g}", ratio <= most)


def report_time(case, ours, most):
    report(case, ours, "", f"{ours.seconds:.2f} s", f"under {most} s", ours.seconds < most)


def start(folder):
    report_time("`--help`", paclearn("--help", repeats=5), 0.5)


def first_run(folder):
    cache = tempfile.mkdtemp(dir=folder)
    ours = paclearn("fit", table(folder / "small.csv", 1000, 10, 2), "--target", "label", NUMBA_CACHE_DIR=cache)
    if "Compiling" not in ours.said:
        raise SystemExit("the first run did not say that it was compiling")
    report_time("first `fit`, compiling", ours, 30)


def adult(folder):
    if not ADULT.exists():
        return print(f"{ADULT} is absent, so its cases are left out", file=sys.stderr)
    rules = paclearn("fit", ADULT, "--target", "label", "--model", "rules", repeats=3)
    report_time("`fit --model rules`, adult", rules, 5)
    start, (figs, processor_seconds) = time.perf_counter(), apart(time_figs)
    whole = Run(time.perf_counter() - start, processor_seconds)
    report_ratio("the same", rules, "imodels' FIGS, 12 rules, as a whole process", whole, 1 / 3)
    report_ratio("the same", rules, "its `fit` alone", figs, 1 / 3)
    report_time("`fit`, adult", paclearn("fit", ADULT, "--target", "label", repeats=3), 10)


def million(folder):
    paths = table(folder / "million.parquet", 10**6, 50), table(folder / "tenth.parquet", 10**5, 50)
    ours, tenth = (paclearn("fit", path, "--target", "label", repeats=2) for path in paths)
    report_ratio("`fit`, 1,000,000 x 50, Parquet", ours, "LightGBM, in memory", apart(time_lightgbm, paths[0]), 1)
    report_ratio("the same", ours, "on 100,000 rows", tenth, 12)


def huge(folder):
    path, model, out = table(folder / "huge.parquet", 50_000_000, 20, 2), folder / "huge.json", folder / "answers.csv"
    ours = paclearn("fit", path, "--target", "label", "--out", model)
    report(
        "`fit`, 50,000,000 x 20, Parquet", ours, "", f"peak {ours.gigabytes:.2f} GB", "under 2 GB", ours.gigabytes < 2
    )
    peer = apart(time_polars, path, model, out)
    out.unlink()
    report_ratio("`predict`, the same rows", paclearn("predict", model, path, "--out", out), "Polars", peer, 2)
    out.unlink()


def wide(folder):
    path = table(folder / "wide.csv", 2000, 10_000, 3)
    report_time("`fit`, 2,000 x 10,000, CSV", paclearn("fit", path, "--target", "label"), 60)


def categories(folder):
    path = table(folder / "categories.csv", 500_000, 10, 2, 100_000)
    report_time("`fit`, 100,000 categories in 500,000 rows, CSV", paclearn("fit", path, "--target", "label"), 60)


CASES = {case.__name__.replace("_", "-"): case for case in (start, first_run, adult, million, huge, wide, categories)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"any of {', '.join(CASES)}; by default all")
    parser.add_argument("--data", type=Path, help="keep the generated tables, about 2 GB, in this folder")
    options = parser.parse_args()
    if unknown := set(options.cases) - set(CASES):
        parser.error(f"there is no case {min(unknown)}")
    compileall.compile_dir(Path(find_spec("paclearn").origin).parent, quiet=1)  # As an installation does.
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.data or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        paclearn("fit", table(folder / "small.csv", 1000, 10, 2), "--target", "label")  # Fills the kernels' cache.
        print("| case | paclearn | peer | figure | target | met |\n|---|--:|--:|--:|---|---|")
        for name in options.cases or CASES:
            CASES[name](folder)


if __name__ == "__main__":
    main()
