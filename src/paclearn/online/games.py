"""The mistake-bound game: a runner, adversaries, and the exact worst case of a learner (ON-1, ON-16, ON-17)."""

import copy
import pickle
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from paclearn._base.errors import InputError
from paclearn.bounds.guarantee import Guarantee
from paclearn.concepts import ConceptClass, FiniteClass, OnlineLearner
from paclearn.dimension import LittlestoneCalculator
from paclearn.dimension.systems import Deadline
from paclearn.online.labels import as_bit
from paclearn.online.version_spaces import as_class


class Adversary(Protocol):
    """Shows a point, hears the prediction, and gives the label."""

    def next_point(self) -> Any:
        """The next point, or None to end the game."""

    def label(self, point: Any, prediction: Any, /) -> Any:
        """The label of the point just shown."""


@dataclass(frozen=True)
class Game:
    """The `points`, `predictions` and `labels` of a game, round by round."""

    points: list[Any]
    predictions: list[Any]
    labels: list[Any]

    @property
    def mistakes(self) -> int:
        """The wrong predictions, as counted by the runner and not by the learner."""
        return sum(bool(said != label) for said, label in zip(self.predictions, self.labels, strict=True))


def play(
    learner: OnlineLearner, adversary: Adversary, concepts: ConceptClass | None = None, *, max_rounds: int = 100_000
) -> Game:
    """Run the game until the adversary stops, or for `max_rounds` (ON-1).

    Args:
        learner: Anything with `predict_one` and `learn_one`.
        adversary: Anything with `next_point` and `label`.
        concepts: The class that the adversary must keep to, if any.
        max_rounds: Where an endless game is cut off.

    Raises:
        InputError: If no concept explains the adversary's labels.
    """
    game = Game([], [], [])
    while len(game.points) < max_rounds and (point := adversary.next_point()) is not None:
        game.points.append(point)
        game.predictions.append(learner.predict_one(point))
        game.labels.append(adversary.label(point, game.predictions[-1]))
        learner.learn_one(point, game.labels[-1])
    points, labels = game.points, game.labels
    if concepts is not None and points and concepts.consistent(np.array(points), np.array(labels)) is None:
        raise InputError("the adversary cheated: no concept of the class explains its labels")
    return game


class _Scripted:
    def __init__(self, points: Iterable[Any]) -> None:
        self._points = iter(points)

    def next_point(self) -> Any:
        return next(self._points, None)


class FixedAdversary(_Scripted):
    """Shows `points` with their `labels`, whatever the learner says: an oblivious adversary (ON-1)."""

    def __init__(self, points: Iterable[Any], labels: Iterable[Any]) -> None:
        points, labels = list(points), list(labels)
        if len(points) != len(labels):
            raise InputError(f"need one label for each of the {len(points)} points, not {len(labels)}")
        super().__init__(points)
        self._labels = iter(labels)

    def label(self, point: Any, prediction: Any, /) -> Any:
        return next(self._labels)


class ContradictingAdversary(_Scripted):
    """Shows `points` and denies every prediction. On d shattered points it forces d mistakes (ON-16).

    On the votes `[0, 1]` of two constant experts, it makes a deterministic learner err at least twice as often as
    the better expert (ON-14).
    """

    def label(self, point: Any, prediction: Any, /) -> int:
        return int(prediction != 1)


class CoinAdversary(_Scripted):
    """Labels `points` by a fair coin. On d shattered points any learner expects d/2 mistakes (ON-16)."""

    def __init__(self, points: Iterable[Any], seed: int | np.random.Generator = 0) -> None:
        super().__init__(points)
        self._rng = np.random.default_rng(seed)

    def label(self, point: Any, prediction: Any, /) -> int:
        return int(self._rng.integers(2))


class OptimalAdversary:
    """Forces at least Ldim(C) mistakes from any deterministic learner of a finite class (ON-17).

    Args:
        concepts: A `FiniteClass`, or its 0/1 matrix. Points are column numbers.
        seed: If given, labels come from a fair coin and ignore the predictions; any learner, even a randomised one,
            then expects at least Ldim(C)/2 mistakes.
    """

    def __init__(self, concepts: FiniteClass | ArrayLike, seed: int | np.random.Generator | None = None) -> None:
        self._calculator = LittlestoneCalculator(as_class(concepts).matrix)
        self._space = self._calculator.everything
        self._judge = ContradictingAdversary(()) if seed is None else CoinAdversary((), seed)

    def next_point(self) -> int | None:
        return self._calculator.hardest_point(self._space)

    def label(self, point: int, prediction: Any, /) -> int:
        label = self._judge.label(point, prediction)
        self._space = self._calculator.restrict(self._space, point, label)
        return label


class Memorizer:
    """Repeats the labels that it has seen, and says 0 elsewhere: at most one mistake for each point (ON-1).

    Args:
        n_points: The size of the domain, whose points may be any hashable values.

    Attributes:
        mistakes_: The wrong predictions so far.
    """

    def __init__(self, n_points: int) -> None:
        self.n_points = n_points
        self.mistakes_ = 0
        self._labels: dict[Any, int] = {}
        self._refuted = False

    def predict_one(self, point: Any, /) -> int:
        """The last label of this point, or 0."""
        return self._labels.get(point, 0)

    def learn_one(self, point: Any, label: int, /) -> None:
        """Remember this label."""
        label = as_bit(label)
        self.mistakes_ += self.predict_one(point) != label
        self._refuted |= self._labels.get(point, label) != label
        self._labels[point] = label

    def guarantee(self) -> Guarantee:
        """At most `n_points` mistakes, while no point has had two labels."""
        if self._refuted or len(self._labels) > self.n_points:
            why = f"a point had two labels, or there were more than {self.n_points} points"
            return Guarantee("ON-1", "mistakes", None, (why,), self.mistakes_)
        condition = f"each of at most {self.n_points} points keeps its label"
        return Guarantee("ON-1", "mistakes", self.n_points, (condition,), self.mistakes_)


def worst_case(
    learner: OnlineLearner,
    concepts: FiniteClass | ArrayLike,
    *,
    domain: Sequence[Any] | None = None,
    mistakes_only: bool = False,
    most: int = 64,
    time_limit: float | None = 60.0,
) -> int:
    """The most mistakes that an adaptive adversary can force from a deterministic learner, by trying all (ON-1).

    It tries every sequence whose rounds are each a mistake or rule out a concept. The answer is exact unless the
    learner changes on other rounds, whose label was both certain and predicted; then it is a lower bound.

    Args:
        learner: It is copied, never changed.
        concepts: A small `FiniteClass`, or its 0/1 matrix.
        domain: What to show the learner for each column. By default, the column's number.
        mistakes_only: Skip all correct rounds. This is much faster, and exact for a conservative learner.
        most: Stop on finding this many mistakes, as a learner may have no bound at all.
        time_limit: The seconds allowed, or None.

    Raises:
        TimeoutError: If the time runs out. The message has the most mistakes found by then.
    """
    calculator, deadline = LittlestoneCalculator(as_class(concepts).matrix), Deadline(time_limit)
    points = range(calculator.n_points) if domain is None else domain
    if len(points) != calculator.n_points:
        raise InputError(f"the domain needs one point for each of the {calculator.n_points} columns")
    # A class and its dimensions never change, so all copies of the learner can share them.
    parts = getattr(learner, "__dict__", {}).values()
    shared = {id(part): part for part in parts if isinstance(part, FiniteClass | LittlestoneCalculator)}
    worst, visited = 0, set()
    stack = [(copy.deepcopy(learner, dict(shared)), calculator.everything, 0)]
    while stack and worst < most:
        if deadline.passed():
            raise TimeoutError(f"the search ran out of time; the worst case is at least {worst}")
        current, space, mistakes = stack.pop()
        worst = max(worst, mistakes)
        for column, point in enumerate(points):
            prediction = current.predict_one(point)
            for label in (0, 1):
                rest, wrong = calculator.restrict(space, column, label), bool(prediction != label)
                if rest and (wrong or (rest != space and not mistakes_only)):
                    successor = copy.deepcopy(current, dict(shared))
                    successor.learn_one(point, label)
                    if (state := (_fingerprint(successor, shared), rest, mistakes + wrong)) not in visited:
                        visited.add(state)
                        stack.append((successor, rest, mistakes + wrong))
    return worst


def _fingerprint(learner: OnlineLearner, shared: Container[int]) -> object:
    """Equal for equal states, where that can be told. The bytes are only compared, never loaded."""
    try:
        return pickle.dumps({name: part for name, part in vars(learner).items() if id(part) not in shared})
    except (pickle.PicklingError, AttributeError, TypeError):
        return object()
