"""A graph can be 3-coloured exactly when a 3-term DNF fits the sample made from it (HARD-2)."""

from collections.abc import Iterable, Sequence

import numpy as np

from paclearn._base.checks import check_count
from paclearn._base.errors import InputError
from paclearn.boosting.weak import OracleLearner
from paclearn.concepts import DNF, Conjunction, Hypothesis
from paclearn.concepts.protocols import Labels, Points
from paclearn.hardness.consistency import Decision, decide_consistency
from paclearn.oracles.examples import Seed


def colouring_sample(n: int, edges: Iterable[Sequence[int]]) -> tuple[Points, Labels]:
    """A positive example for each of the vertices 0 to n - 1, then a negative one for each edge (HARD-2).

    Each is all ones, but for a 0 at its vertex or at the two ends of its edge.
    """
    n = check_count("the number of vertices", n, 1)
    edges = list(edges)
    points = np.ones((n + len(edges), n), dtype=np.int8)
    np.fill_diagonal(points[:n], 0)
    for point, edge in zip(points[n:], edges, strict=True):
        if np.shape(edge) != (2,) or not all(end in range(n) for end in edge):
            raise InputError(f"an edge must be a pair of vertices from 0 to {n - 1}, not {edge!r}")
        point[[int(end) for end in edge]] = 0
    return points, (np.arange(len(points)) < n).astype(np.int64)


def colouring_to_dnf(colours: Sequence[int]) -> DNF:
    """For each of the colours 0, 1 and 2, the AND of the vertices of other colours (HARD-2).

    It fits the graph's sample if no edge joins two vertices of one colour.
    """
    if strays := [colour for colour in colours if colour not in (0, 1, 2)]:
        raise InputError(f"the colours must be 0, 1 and 2, not {strays[0]!r}")
    return DNF([Conjunction([vertex for vertex, own in enumerate(colours) if own != colour]) for colour in range(3)])


def dnf_to_colouring(formula: DNF, n: int) -> tuple[int, ...]:
    """For each of n vertices, the first term that its example satisfies (HARD-2).

    If the formula fits the graph's sample, no edge joins two vertices of one colour.
    """
    if not _has_three_terms(formula):
        raise InputError("need a DNF of at most 3 terms")
    vertices, _ = colouring_sample(n, [])
    if not formula.predict(vertices).all():
        raise InputError(f"the formula rejects the example of vertex {formula.predict(vertices).argmin()}")
    return tuple(np.argmax([term.predict(vertices) for term in formula.terms], axis=0).tolist())


def colour_by_learning(
    learner: OracleLearner, n: int, edges: Iterable[Sequence[int]], delta: float = 0.05, *, seed: Seed = 0
) -> Decision[tuple[int, ...]]:
    """A colour from 0 to 2 for each vertex of a graph, found by a proper learner of 3-term DNF (HARD-1, HARD-2)."""
    found = decide_consistency(learner, *colouring_sample(n, edges), _has_three_terms, delta, seed=seed)
    return found if found.witness is None else Decision(dnf_to_colouring(found.witness, n))


def _has_three_terms(formula: Hypothesis) -> bool:
    terms = formula.terms if isinstance(formula, DNF) else None
    return terms is not None and len(terms) <= 3 and all(isinstance(term, Conjunction) for term in terms)
