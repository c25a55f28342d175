"""A certificate in plain words. Printed bounds round outward, like the bounds themselves."""

import math
from collections.abc import Iterator, Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal

from paclearn._base.text import counted, printable
from paclearn.bounds.certificate import Certificate


def at_most(share: float) -> str:
    """A share as a percentage, rounded up."""
    return _percent(share, ROUND_CEILING)


def at_least(share: float) -> str:
    """A share as a percentage, rounded down."""
    return _percent(share, ROUND_FLOOR)


def _percent(share: float, rounding: str) -> str:
    percent = Decimal(repr(share)) * 100
    places = 1 if not 0 < percent < 1 else min(9, 1 - percent.adjusted())
    return f"{percent.quantize(Decimal(10) ** -places, rounding).normalize():f}%"


def confidence(delta: float) -> str:
    return f"{(100 - Decimal(repr(max(delta, 1e-12))) * 100).quantize(Decimal('1e-10'), ROUND_FLOOR).normalize():f}%"


def headline(certificate: Certificate) -> str:
    start = f"With {confidence(certificate.delta)} confidence, this model errs on at most"
    if certificate.unit == "groups":
        return f"{start} {at_most(certificate.error_bound)} of the rows of a new group, on average."
    return f"{start} {at_most(certificate.error_bound)} of new rows."


def facts(certificate: Certificate) -> Iterator[tuple[str, str]]:
    """The statements under the headline, each with a short title."""
    c = certificate
    yield "Evidence", _evidence(c)
    if c.baseline:
        them = "a group's rows, on average" if c.unit == "groups" else "them"
        yield "Baseline", f'always answering "{c.baseline.label}" errs on {c.baseline.error:.1%} of {them}'
    if c.recall_bound is not None:
        yield "Recall", f'it finds at least {at_least(c.recall_bound)} of "{c.positive}" rows'
    if c.cost_bound is not None:
        per_hundred = at_most(c.cost_bound).removesuffix("%")
        yield "Cost", f'at most {per_hundred} per 100 rows: {c.cost:g} for a missed "{c.positive}", 1 for other errors'
    if c.clean_error_bound is not None:
        yield "Noise", f"against the true labels it errs on at most {at_most(c.clean_error_bound)}"
    if c.recall_bound is not None:
        yield "Each", f"of these bounds holds with {confidence(c.delta)} confidence by itself, not all together"
    if c.unlabelled_rows:
        yield "Left out", f"{counted(c.unlabelled_rows, 'row')} with no label; it does not speak for such rows"


def _evidence(c: Certificate) -> str:
    if c.unit == "groups":
        rate = f"a mean error of {c.errors / c.trials:.1%} over " if c.trials else ""
        return f"{rate}{counted(c.trials, 'group')} that it never saw"
    count = f"{counted(int(c.errors), 'error')} on {counted(c.trials, 'row')}"
    if c.method == "holdout":
        return f"{count} that it never saw" + (f", as one of {c.candidates} candidates" if c.candidates > 1 else "")
    kept = f" and {counted(c.kept_rows, 'other row')}" if c.method == "compression" else ""
    return f"{count} that it learned from, paying for a description of {counted(c.bits, 'bit')}{kept}"


def tables(certificate: Certificate, *, risks: bool = True) -> Iterator[tuple[str, list[list[str]]]]:
    """Each family of bounds as a caption and a table whose first row is its header."""
    c = certificate
    together = f"with {confidence(c.delta)} confidence for this table by itself, all of it at once"
    if c.class_bounds and c.trials:
        rows = [[b.label, f"{b.rows:,}", at_least(b.recall_bound), at_least(b.precision_bound)] for b in c.class_bounds]
        yield f"For each class, {together}", [["class", "rows", "recall at least", "precision at least"], *rows]
    if c.subgroups:
        rows = [
            ["(missing)" if s.value is None else s.value, f"{s.trials:,}", f"{s.errors:,}", at_most(s.error_bound)]
            for s in c.subgroups
        ]
        yield f"For each subgroup, {together}", [[c.by or "", "rows", "errors", "error at most"], *rows]
    if risks and c.risks and c.trials:
        rows = [[r.band, f"{r.rows:,}", r.label, f"{at_least(r.lower)} to {at_most(r.upper)}"] for r in c.risks]
        yield f"True share of the label, {together}", [["where", "rows", "label", "share"], *rows]


def certificate_lines(certificate: Certificate) -> Iterator[str]:
    yield headline(certificate)
    for title, text in facts(certificate):
        yield printable(f"  {title:10} {text}")
    for index, assumption in enumerate(certificate.assumptions):
        comma = "," if index + 1 < len(certificate.assumptions) else ""
        yield f"  {'':10} and {assumption}{comma}" if index else f"  {'Holds if':10} {assumption}{comma}"
    for caption, rows in tables(certificate, risks=certificate.positive is not None):
        yield from ("", f"{caption}:", *aligned([[printable(cell) for cell in row] for row in rows]))


def aligned(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
    for first, *others in rows:
        cells = (f"{cell:>{width}}" for cell, width in zip(others, widths[1:], strict=True))
        yield "  " + "   ".join([f"{first:{widths[0]}}", *cells])


def certificate_warnings(c: Certificate) -> Iterator[str]:
    """What the certificate itself shows to be weak or false. None of it invites another run on the same rows."""
    if not c.trials:
        yield "no labelled rows were left to certify on, so the bound is 100%"
    elif c.baseline and c.error_bound >= c.baseline.error and c.cost is None and c.candidates == 1:
        yield (
            f"the certificate ({at_most(c.error_bound)}) is no better than the baseline: always answering "
            f'"{c.baseline.label}" errs on {c.baseline.error:.1%} of the same rows'
        )
    if c.positive is not None and c.unit == "groups":
        yield "recall and risks have no guarantee for grouped rows, so none is given"
    if c.min_flip_rate is not None and c.error_bound < c.min_flip_rate:
        yield (
            f"the bound of {at_most(c.error_bound)} against the recorded labels is below the least flip rate of "
            f"{c.min_flip_rate:g}, which refutes that assumption; nothing is claimed about the true labels"
        )


def about(count: float) -> str:
    """A count rounded up to two digits."""
    step = 10 ** max(0, len(str(math.ceil(count))) - 2)
    return f"{math.ceil(count / step) * step:,}"
