"""Models in order from the one that finds most positives to the one that raises fewest false alarms."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from paclearn._base.workers import thread_map
from paclearn.models.learning import Learner
from paclearn.models.model import Model
from paclearn.models.rule_list import Rule, RuleList
from paclearn.models.scorecard import Scorecard
from paclearn.models.selection import choose

_MOST_RUNGS = 40
_COST_FACTORS = (1 / 8, 1 / 4, 1 / 2, 1, 2, 6)


def recall_ladder(learner: Learner, goal: float) -> list[Model]:
    """The order comes from the learning rows alone. The first model always answers the positive label."""
    positive = learner.positive
    assert positive is not None
    is_positive = learner.sample.labels == positive
    balance = (np.count_nonzero(~is_positive) + 1) / (np.count_nonzero(is_positive) + 1)
    # Where the classes weigh the same, the best model finds about four positives in five.
    cost = balance * goal / (1 - goal) / 4
    menu = learner.menu if learner.menu.kind == "rules" else replace(learner.menu, kind="scorecard")
    choice = choose(menu, learner.with_cost(cost))
    models = _variants(learner.finished(choice.draft(learner.with_cost(cost))), learner)
    if learner.menu.kind == "auto":
        # A card trades recall for alarms in finer steps, so rules must be clearly better.
        rules = choose(replace(learner.menu, kind="rules"), learner.with_cost(cost))
        choice = rules if rules.costs.sum() < 0.8 * choice.costs.sum() else choice
    if choice.family.kind == "rules":
        drafts = thread_map(lambda factor: choice.draft(learner.with_cost(cost * factor)), _COST_FACTORS)
        models = (variant for draft in drafts for variant in _variants(learner.finished(draft), learner))

    scored = []
    for model in models:
        raised = model.predict(learner.rows.cells, len(is_positive)) == positive
        scored.append((int((raised & ~is_positive).sum()), int((raised & is_positive).sum()), model))
    front: list[tuple[int, Model]] = []
    for alarms, found, model in sorted(scored, key=lambda item: (item[0], -item[1])):
        # Cutoffs that find no more of the learning rows still find more of new ones.
        better = not front or found > front[-1][0] or model.kind == "scorecard"
        if better and found and alarms < np.count_nonzero(~is_positive):
            front.append((found, model))
    # The rungs that matter find somewhat more of the learning rows than the goal, as those rows flatter them.
    useful = [model for found, model in front if found >= goal * np.count_nonzero(is_positive)]
    spread = np.unique(np.rint(np.linspace(0, 1, _MOST_RUNGS) ** 2 * (len(useful) - 1))) if useful else ()
    steps = range(len(useful)) if len(useful) <= _MOST_RUNGS else [int(step) for step in spread]
    always = Model(RuleList((Rule((), positive),)), learner.recipe.target, learner.classes, learner.classes[positive])
    return [always, *(useful[step] for step in reversed(steps))]


def _variants(model: Model, learner: Learner) -> Iterator[Model]:
    """The model at each level of eagerness to answer the positive label."""
    body, positive, cells, labels = model.body, learner.positive or 0, learner.rows.cells, learner.sample.labels
    if isinstance(body, RuleList):
        yield from (
            replace(model, body=rules.recounted(cells, labels, len(model.classes)))
            for rules in _relabelled(body, positive)
        )
        return
    totals = body.outcomes(cells, len(labels)).astype(int)
    if body.binary:
        yield from (replace(model, body=replace(body, cutoff=cutoff)) for cutoff in np.unique(totals)[::-1].tolist())
        return
    for extra in np.unique(np.delete(totals, positive, axis=1).max(axis=1) - totals[:, positive] + 1).tolist():
        yield replace(model, body=_favouring(body, positive, extra))


def _favouring(card: Scorecard, label: int, extra: int) -> Scorecard:
    start = tuple(points + extra * (index == label) for index, points in enumerate(card.start))
    return replace(card, start=start, scored=label, offset=card.offset + extra)


def _relabelled(body: RuleList, positive: int) -> Iterator[RuleList]:
    counts = np.array([rule.counts for rule in body.rules])
    risks = (counts[:, positive] + 0.5) / (counts.sum(axis=1) + 1)
    others = np.where(np.arange(counts.shape[1]) == positive, -1, counts).argmax(axis=1)
    for level in np.unique(risks):
        labels = np.where(risks >= level, positive, others).tolist()
        rules = [Rule(rule.conditions, label) for rule, label in zip(body.rules, labels, strict=True)]
        while len(rules) > 1 and rules[-2].label == rules[-1].label:
            del rules[-2]
        yield RuleList(tuple(rules))
