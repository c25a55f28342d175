"""`paclearn lab`: run the theorems as experiments."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from paclearn._base.errors import InputError
from paclearn._base.text import counted
from paclearn.cli import options as flag
from paclearn.cli.output import emit

if TYPE_CHECKING:
    from paclearn.lab import Experiment, Result


def lab(
    name: Annotated[
        str | None, Parameter(help="An experiment, a theorem such as PAC-3, or a family of them such as VC.")
    ] = None,
    /,
    *,
    everything: Annotated[bool, Parameter(name="--all", help="Run every experiment.")] = False,
    assignments: Annotated[
        tuple[str, ...], Parameter(name="--set", help="KEY=VALUE changes a setting, as in runs=50 or sizes=10,100.")
    ] = (),
    report: flag.Report = None,
    seed: flag.Seed = 0,
    scheduler: flag.Scheduler = None,
    as_json: flag.Json = False,
) -> int:
    """Run theorems as experiments, and judge what is observed by what they allow. With no name, list them."""
    from paclearn._base.files import check_outputs
    from paclearn.lab.catalogue import list_experiments, matching
    from paclearn.lab.result import summary
    from paclearn.lab.running import run_many
    from paclearn.lab.settings import read_settings

    if name is not None and everything:
        raise InputError("give the name of an experiment or --all, not both")
    experiments = list_experiments() if name is None else matching(name)
    if name is None and not everything:
        if report or assignments or scheduler:
            raise InputError("--report, --set and --scheduler need something to run; name an experiment or add --all")
        emit({"experiments": [summary(e) for e in experiments]}, _listing(experiments), as_json=as_json)
        return 0
    check_outputs([report], [])
    results = run_many(experiments, read_settings(experiments, assignments), seed, scheduler)
    if report:
        from paclearn.report import save_lab_page

        save_lab_page(results, report)
    holds = all(result.holds for result in results)
    emit({"holds": holds, "experiments": [r.to_json() for r in results]}, _verdicts(results), as_json=as_json)
    return 0 if holds else 1


def _listing(experiments: Sequence["Experiment"]) -> Iterator[str]:
    from itertools import groupby

    from paclearn.lab.catalogue import family

    width = max(len(experiment.name) for experiment in experiments)
    for title, members in groupby(experiments, family):
        yield title
        yield from (f"  {experiment.name:{width}}  {', '.join(experiment.theorems)}" for experiment in members)
        yield ""
    yield "Run one with `paclearn lab NAME`, or all with `paclearn lab --all --report lab.html`."


def _verdicts(results: Sequence["Result"]) -> Iterator[str]:
    from paclearn.lab.settings import spelled

    if len(results) == 1:
        (result,) = results
        yield from (*result.experiment.description.splitlines(), "", *result.lines(), "")
        yield f"Seed {result.seed}. Settings: {' '.join(spelled(result.settings)) or 'none'}"
        return
    for result in results:
        verdict, *comparisons = result.lines()
        yield from [verdict] if result.holds else [verdict, *comparisons]
    yield from ("", f"The verdict holds in {sum(r.holds for r in results)} of {counted(len(results), 'experiment')}.")
