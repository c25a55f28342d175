"""From counts to a certificate. Every command and estimator that certifies ends here."""

import math
from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from paclearn import bounds
from paclearn._base.errors import InputError
from paclearn.bounds.certificate import Baseline, Certificate, ClassBound, RiskInterval, SubgroupBound
from paclearn.bounds.description import compression_cost
from paclearn.certify.claims import Claims
from paclearn.certify.split import first_units
from paclearn.certify.tally import Cell, Tally
from paclearn.models.model import Model
from paclearn.tables import Column

K = TypeVar("K", bound=Hashable)

NO_ANSWER = "(no answer)"
_BETTING_SEED = -1  # No split has it.


@dataclass(frozen=True)
class Basis:
    """How the model stands to the trials, and so what the bound must pay for.

    Attributes:
        method: "holdout", "occam" or "compression".
        candidates: How many models the trials chose among.
        bits: The length of the description of a model that was learned from the trials.
        kept_rows: The positions of the rows that the description points at.
        source: The name of the file of trials, where it is not the one that was learned from.
        on_trust: Whether only the user can know that the model never saw the trials.
    """

    method: str = "holdout"
    candidates: int = 1
    bits: int = 0
    kept_rows: tuple[int, ...] = ()
    source: str | None = None
    on_trust: bool = False

    def log_share(self, trials: int) -> float:
        """The logarithm of this model's share of delta (CERT-2, CERT-3, CERT-12)."""
        if self.method == "compression":
            return -compression_cost(trials + len(self.kept_rows), len(self.kept_rows), self.bits)
        return -self.bits * math.log(2) - math.log(self.candidates)


def issue(tally: Tally, claims: Claims, basis: Basis, target: Column, model: Model | None = None) -> Certificate:
    """The certificate that these counts support."""
    rows = sum(tally.cells.values())
    log_delta = claims.log_delta + basis.log_share(rows)
    errors: float
    if claims.group is None:
        errors, trials = sum(count for cell, count in tally.cells.items() if cell.wrong), rows
        error_bound = bounds.binomial_upper(errors, trials, log_delta=log_delta)
    else:
        rates = tally.group_error_rates()
        errors, trials = math.fsum(rates), len(rates)
        error_bound = _group_bound(rates, log_delta)
    unit = "rows" if claims.group is None else "groups"
    certificate = Certificate(
        method=basis.method,
        error_bound=error_bound,
        delta=float(claims.delta),
        errors=errors,
        trials=trials,
        unit=unit,
        assumptions=_assumptions(claims, basis),
        population=f"{unit} like those of {basis.source}" if basis.source else f"{unit} like these",
        attempts=int(claims.attempts),
        candidates=basis.candidates,
        bits=basis.bits,
        kept_rows=len(basis.kept_rows),
        unlabelled_rows=tally.unlabelled,
        baseline=_baseline(tally),
        confusion=_confusion(tally),
    )
    if claims.min_flip_rate is not None:
        certificate = _with_clean_bound(certificate, tally, claims.min_flip_rate)
    if claims.positive is not None:
        certificate = replace(certificate, positive=spelled_label(claims.positive, _all_labels(tally), target))
    if claims.group is not None:
        return certificate
    if certificate.positive is not None:
        certificate = _with_decision_bounds(certificate, tally, claims, target, log_delta)
    return replace(
        certificate,
        class_bounds=_class_bounds(tally, log_delta),
        by=claims.by,
        subgroups=_subgroups(tally, log_delta) if claims.by else (),
        # A description does not cover the bands of a card, and a card's band edges come from the same rows.
        risks=_risks(tally, model, log_delta) if model and (basis.method == "holdout" or model.kind == "rules") else (),
    )


def spelled_label(given: str, labels: dict[str, str], target: Column) -> str:
    """The table's own spelling of the label that the user typed."""
    if target.key(given) not in labels:
        known = ", ".join(map(repr, sorted(labels.values())[:10]))
        raise InputError(f"the positive label {given!r} is not among the labels of {target.name!r}: {known}")
    return labels[target.key(given)]


def _group_bound(rates: NDArray[np.float64], log_delta: float) -> float:
    """CERT-14 by betting, which is tighter than the kl form at every size measured, in an order fixed beforehand."""
    bound = bounds.group_betting_upper(rates[first_units(_BETTING_SEED, len(rates), len(rates))], log_delta=log_delta)
    if np.isin(rates, (0, 1)).all():  # Such groups are no more evidence than rows, however lucky their order.
        return max(bound, bounds.binomial_upper(int(rates.sum()), len(rates), log_delta=log_delta))
    return bound


def _all_labels(tally: Tally) -> dict[str, str]:
    return tally.labels | tally.answers


def _sum_by(tally: Tally, key: Callable[[Cell], K], where: Callable[[Cell], bool] = lambda _: True) -> Counter[K]:
    sums: Counter[K] = Counter()
    for cell, count in tally.cells.items():
        if where(cell):
            sums[key(cell)] += count
    return sums


def _assumptions(claims: Claims, basis: Basis) -> tuple[str, ...]:
    unit = "rows" if claims.group is None else "groups"
    these = f"the {unit} of {basis.source}" if basis.source else f"these {unit}"
    assumptions = [f"{these} were drawn independently of each other, and new ones are drawn like them"]
    if basis.source:
        assumptions.append("none of them is among those that the model learned from")
    if not basis.on_trust:
        assumptions.append("no column was chosen or computed by looking at their labels")
    if basis.on_trust:
        assumptions.append(f"the model was built and chosen without these {unit}, which only you can know")
    if basis.method != "holdout":
        assumptions.append(
            "the columns' kinds and spelling are taken as given (declare them with --kind for a strict proof)"
        )
    if claims.attempts == 1:
        assumptions.append("this run was not picked as the best of several (see --attempts)")
    else:
        assumptions.append(f"this run is one of at most {claims.attempts} that were planned in advance")
    if claims.min_flip_rate is not None:
        assumptions.append(
            "for the true labels: each was flipped independently, at one rate that is at least "
            f"{float(claims.min_flip_rate)} and below 0.5"
        )
    return tuple(assumptions)


def _baseline(tally: Tally) -> Baseline | None:
    weights = tally.label_weights()
    if not weights:
        return None
    commonest = max(sorted(weights), key=lambda label: round(weights[label], 6))
    return Baseline(_all_labels(tally)[commonest], round(1 - weights[commonest] / weights.total(), 12))


def _confusion(tally: Tally) -> dict[str, dict[str, int]]:
    names: dict[str | None, str] = dict(sorted(_all_labels(tally).items()))
    counts = _sum_by(tally, lambda cell: (cell.label, cell.answer))
    columns = names | ({None: NO_ANSWER} if any(answer is None for _, answer in counts) else {})
    return {
        name: {said: counts[label, answer] for answer, said in columns.items()}  # type: ignore[index]
        for label, name in names.items()
    }


# The number of classes, subgroups or bands that share delta below is read off the trials. That is no unpaid choice:
# given which rows fall in each, the number is fixed and the rows within each are still independent draws.


def _class_bounds(tally: Tally, log_delta: float) -> tuple[ClassBound, ...]:
    rows = _sum_by(tally, lambda cell: cell.label)
    answered = _sum_by(tally, lambda cell: cell.answer, lambda cell: cell.answer is not None)
    right = _sum_by(tally, lambda cell: cell.label, lambda cell: not cell.wrong)

    def lower(key: str, totals: Counter[str] | Counter[str | None]) -> float:
        return bounds.binomial_lower(right[key], totals[key], log_delta=log_delta - math.log(2 * max(1, len(totals))))

    return tuple(
        ClassBound(name, rows[key], answered[key], lower(key, rows), lower(key, answered))
        for key, name in sorted(_all_labels(tally).items())
    )


def _subgroups(tally: Tally, log_delta: float) -> tuple[SubgroupBound, ...]:
    rows = _sum_by(tally, lambda cell: cell.subgroup)
    errors = _sum_by(tally, lambda cell: cell.subgroup, lambda cell: cell.wrong)
    share = log_delta - math.log(max(1, len(rows)))
    names: dict[str | None, str | None] = dict(sorted(tally.subgroups.items()))
    return tuple(
        SubgroupBound(name, errors[key], rows[key], bounds.binomial_upper(errors[key], rows[key], log_delta=share))
        for key, name in (names | ({None: None} if rows[None] else {})).items()
    )


def _risks(tally: Tally, model: Model, log_delta: float) -> tuple[RiskInterval, ...]:
    rows = _sum_by(tally, lambda cell: cell.band)
    by_label = _sum_by(tally, lambda cell: (cell.band, cell.label))
    share = log_delta - math.log(2 * max(1, len(rows)))
    risks = []
    for band, (name, answer) in enumerate(
        zip(model.body.band_names(model.classes), model.body.band_labels, strict=True)
    ):
        about = answer if model.risk_class is None else model.risk_class
        hits = by_label[band, model.class_keys[about]]
        ends = (end(hits, rows[band], log_delta=share) for end in (bounds.binomial_lower, bounds.binomial_upper))
        risks.append(RiskInterval(name, model.classes[about], rows[band], hits, *ends))
    return tuple(risks)


def _with_decision_bounds(
    certificate: Certificate, tally: Tally, claims: Claims, target: Column, log_delta: float
) -> Certificate:
    positive = target.key(certificate.positive or "")
    counts = _sum_by(tally, lambda cell: (cell.label == positive, cell.wrong))
    found, missed = counts[True, False], counts[True, True]
    recall_bound = bounds.binomial_lower(found, found + missed, log_delta=log_delta)
    if claims.min_recall is not None and certificate.candidates > 1:
        # A fixed sequence needs no share of delta, but proves the goal alone and nothing higher (CERT-12).
        met = bounds.binomial_lower(found, found + missed, log_delta=claims.log_delta) >= claims.min_recall
        recall_bound = float(claims.min_recall) if met else 0.0
    if claims.cost is None:
        return replace(certificate, recall_bound=recall_bound)
    cost_bound = bounds.cost_upper(missed, counts[False, True], certificate.trials, claims.cost, log_delta=log_delta)
    return replace(certificate, recall_bound=recall_bound, cost=float(claims.cost), cost_bound=cost_bound)


def _with_clean_bound(certificate: Certificate, tally: Tally, min_flip_rate: float) -> Certificate:
    if len(_all_labels(tally)) > 2:
        raise InputError(f"--min-flip-rate is for two classes, and there are {len(_all_labels(tally))}; drop it")
    clean_error_bound = bounds.clean_error_upper(certificate.error_bound, min_flip_rate)
    if clean_error_bound is None:  # The assumption is refuted, so nothing follows from it.
        clean_error_bound = 1.0
    return replace(certificate, min_flip_rate=float(min_flip_rate), clean_error_bound=clean_error_bound)
