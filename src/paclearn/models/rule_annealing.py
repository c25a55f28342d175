"""Simulated annealing of a whole rule list, on its cost plus the price of its description.

A list is a matrix with a row for each rule, whose cells hold slots of a `Pool` of conditions, or `EMPTY`. Labels are
not stored: each rule answers the class that weighs the most among the rows that it decides.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from paclearn._base.jit import kernel, popcount
from paclearn.pac.rule_search import WORD, Bitsets, Floats, Indices
from paclearn.tables.binning import MISSING_BIN, UNLISTED_BIN
from paclearn.tables.conditions import CATEGORIES_PER_CONDITION

EMPTY = -1
BINS = UNLISTED_BIN + 1
DRAWS_PER_STEP = 12
OVERDRAFT = 6  # How far past the limit on size the search may stray.

_RETUNE, _REPLACE, _EXTEND, _DROP_CONDITION, _DROP_RULE, _MOVE_RULE = 0.2, 0.38, 0.5, 0.65, 0.7, 0.85
_COLUMNS_AT_ONCE = 64
_ROWS_TO_GROW, _ROWS_TO_FIT = 128, 1024


class Rows(NamedTuple):
    """The learning rows, in the order of a `Layout`."""

    codes: NDArray[np.uint8]  # (rows, columns)
    planes: Bitsets  # (columns, 8, words): the binary digits of the codes.
    everything: Bitsets
    starts: Indices
    costs: Floats
    last_bins: Indices
    ordered: NDArray[np.bool_]
    bits: Floats  # (columns, 2): the length of a condition, and of each further category in it.


class Pool(NamedTuple):
    """Conditions, by slot."""

    column: Indices
    passes: NDArray[np.bool_]  # (slots, BINS)
    listed: Indices  # How many categories it names; 1 for any other test.
    rows: Bitsets


class Scratch(NamedTuple):
    """Working space, since the kernels allocate nothing."""

    decided: Bitsets  # (rules + 3, words): the rows that pass each rule, and two spare sets.
    losses: Floats  # (rules + 1, classes): what a row of each class costs where each rule decides it.
    members: Indices
    gains: Floats
    histogram: Floats
    held: NDArray[np.bool_]


@kernel
def mark(planes: Bitsets, passes: NDArray[np.bool_], rows: Bitsets) -> None:
    """Set `rows` to those whose bin passes: start from bin 0, and flip the rows at or above each change."""
    for word in range(len(rows)):
        rows[word] = ~np.uint64(0) if passes[0] else np.uint64(0)
    for edge in range(1, BINS):
        if passes[edge] != passes[edge - 1]:
            for word in range(len(rows)):
                above = ~np.uint64(0)
                for digit in range(8):
                    above = above & planes[digit, word] if edge >> digit & 1 else above | planes[digit, word]
                rows[word] ^= above


@kernel
def _measure(
    data: Rows, pool: Pool, scratch: Scratch, rules: Indices, n_rules: int, power: float
) -> tuple[float, float, int]:
    """The cost, bits and size of a list. It leaves each rule's rows and losses in `scratch`."""
    decided, losses, words, left = scratch.decided, scratch.losses, len(data.everything), len(scratch.decided) - 1
    cost, bits, size = 0.0, 0.0, 0
    for word in range(words):
        decided[left, word] = data.everything[word]
    for rule in range(n_rules + 1):
        for word in range(words):
            decided[rule, word] = ~np.uint64(0)
        before = size
        for cell in range(rules.shape[1] if rule < n_rules else 0):
            slot = rules[rule, cell]
            if slot != EMPTY:
                bits += data.bits[pool.column[slot], 0] + data.bits[pool.column[slot], 1] * (pool.listed[slot] - 1)
                size += (pool.listed[slot] - 1) // CATEGORIES_PER_CONDITION + 1
                for word in range(words):
                    decided[rule, word] &= pool.rows[slot, word]
        if size == before and rule < n_rules:
            for word in range(words):
                decided[rule, word] = 0
            continue
        total = norm = 0.0
        for label in range(len(data.costs)):
            count = 0
            for word in range(np.uint64(data.starts[label]), np.uint64(data.starts[label + 1])):
                count += popcount(decided[left, word] & decided[rule, word])
                decided[left, word] &= ~decided[rule, word]
            weight = count * data.costs[label]
            total += weight
            losses[rule, label] = weight
            norm += weight**power
        norm = norm ** (1 / power)
        cost += total - norm
        for label in range(len(data.costs)):
            losses[rule, label] = data.costs[label] * (1 - (losses[rule, label] / (norm + 1e-30)) ** (power - 1))
    return cost, bits, size


@kernel
def _gather(
    data: Rows, pool: Pool, scratch: Scratch, rules: Indices, n_rules: int, rule: int, most: int, draw: float
) -> int:
    """List the rows that pass `rule` and no earlier one, with what each gains over falling to the later rules.

    Of the rows that share a class and a later rule, about `most` stand for all.
    """
    decided, words, left = scratch.decided, len(data.everything), len(scratch.decided) - 1
    for word in range(words):
        decided[left, word] = data.everything[word]
    for cell in range(rules.shape[1]):
        slot = rules[rule, cell]
        for word in range(words if slot != EMPTY else 0):
            decided[left, word] &= pool.rows[slot, word]
    found = 0
    for other in range(n_rules + 1):
        for label in range(len(data.costs) if other > rule else 0):
            gain = scratch.losses[other, label] - scratch.losses[rule, label]
            if abs(gain) < 0.1 * data.costs[label]:
                continue
            count = 0
            for word in range(np.uint64(data.starts[label]), np.uint64(data.starts[label + 1])):
                count += popcount(decided[left, word] & decided[other, word])
            stride = count // most + 1
            for word in range(data.starts[label] + int(draw * stride), data.starts[label + 1] if count else 0, stride):
                flags = decided[left, word] & decided[other, word]
                while flags:
                    below = flags - np.uint64(1)
                    scratch.members[found], scratch.gains[found] = WORD * word + popcount(below & ~flags), gain * stride
                    found += 1
                    flags &= below
        for word in range(words if other != rule else 0):
            decided[left, word] &= ~decided[other, word]
    return found


@kernel
def _best_condition(
    data: Rows,
    pool: Pool,
    scratch: Scratch,
    found: int,
    first: int,
    last: int,
    slot: int,
    bit_price: float,
    size_price: float,
) -> float:
    """Put in `slot` the condition on the columns `first` to `last` that keeps the most gain, less its price."""
    histogram = scratch.histogram
    for index in range(found):
        row, gain = np.uint64(scratch.members[index]), scratch.gains[index]
        for column in range(np.uint64(first), np.uint64(last)):
            histogram[column, data.codes[row, column]] += gain
    best = -np.inf
    for column in range(first, last):
        price, end = bit_price * data.bits[column, 0] + size_price, data.last_bins[column] + 1
        present, low, high, low_at, high_at, low_to, high_to = 0.0, np.inf, -np.inf, 0, 0, 0, 0
        for code in range(1, end):
            if code > 1:
                if present <= low:
                    low_at, low_to, low = code if present < low else low_at, code, present
                if present >= high:
                    high_at, high_to, high = code if present > high else high_at, code, present
            present += histogram[column, code]
        present += histogram[column, UNLISTED_BIN]
        for kind in range(4):
            # The tests pass the bins from `start` up to `stop`, but for the listed categories, which are flipped.
            listed, bar = 1, np.inf
            if kind == 0:
                value, start, stop = histogram[column, MISSING_BIN], 0, 1
            elif kind == 1:
                value, start, stop = present, 1, BINS
            elif data.ordered[column]:
                value, start, stop = (high, 1, high_at) if kind == 2 else (present - low, low_at, BINS)
            else:
                value, start, stop = (0.0, 1, 1) if kind == 2 else (present, 1, BINS)
                sign, each = 1.0 if kind == 2 else -1.0, bit_price * data.bits[column, 1]
                running, value, taken, floor = value + each, -np.inf, 0, np.inf
                while True:
                    top = 0.0
                    for code in range(1, end):
                        gain = sign * histogram[column, code] * (1 + 1e-12 * code)
                        top = gain if top < gain < floor else top
                    if top <= (each if taken else 0.0):
                        break
                    running += top - each - (size_price if taken and taken % CATEGORIES_PER_CONDITION == 0 else 0.0)
                    taken, floor = taken + 1, top
                    if running > value:
                        value, listed, bar = running, taken, top
            if value - price > best + 1e-7:
                best = value - price
                pool.column[slot], pool.listed[slot] = column, listed
                for code in range(BINS):
                    pool.passes[slot, code] = start <= code < stop
                for code in range(1, end if bar < np.inf else 0):
                    if (1.0 if kind == 2 else -1.0) * histogram[column, code] * (1 + 1e-12 * code) >= bar:
                        pool.passes[slot, code] = kind == 2
        for code in range(end):
            histogram[column, code] = 0.0
        histogram[column, UNLISTED_BIN] = 0.0
    return best


@kernel
def _copy(source: Indices, n_rules: int, target: Indices, gap: int) -> int:
    """Copy the rules that have conditions, leaving an empty rule at `gap`, and count the rules."""
    count = 0
    for rule in range(n_rules + 1):
        if rule == gap:
            for cell in range(source.shape[1]):
                target[count, cell] = EMPTY
            count += 1
        length = 0
        for cell in range(source.shape[1] if rule < n_rules else 0):
            target[count, cell] = EMPTY
            if source[rule, cell] != EMPTY:
                target[count, length] = source[rule, cell]
                length += 1
        count += length > 0
    return count


@kernel
def anneal(
    data: Rows,
    pool: Pool,
    scratch: Scratch,
    lists: Indices,
    n_rules: int,
    draws: Floats,
    bit_price: float,
    limit: int,
    heat: float,
    power: float,
    size_price: float,
) -> tuple[int, float, float, float]:
    """Improve the list in `lists[0]`, and leave the best one of at most `limit` conditions in `lists[2]`."""
    current, trial, best = lists[0], lists[1], lists[2]
    width, columns, none = lists.shape[2], len(data.ordered), np.int64(EMPTY)
    cost, bits, size = _measure(data, pool, scratch, current, n_rules, power)
    n_best, best_cost, best_bits = _copy(current, n_rules, best, none), cost, bits
    slot, changed = np.int64(0), True
    for step in range(len(draws)):
        if changed:
            for index in range(len(scratch.held)):
                scratch.held[index] = False
            for rule in range(max(n_rules, n_best)):
                for cell in range(width):
                    scratch.held[current[rule, cell] if rule < n_rules else EMPTY] = True
                    scratch.held[best[rule, cell] if rule < n_best else EMPTY] = True
        draw = draws[step]
        unit = bit_price * data.bits[0, 0] + size_price
        size_price = size_price + 0.02 * unit if size > limit else max(0.0, size_price - 0.02 * unit)
        move = draw[0] if n_rules else 1.0
        rule, place, length = int(draw[1] * n_rules), int(draw[2] * (n_rules + 1)), 0
        while length < width and n_rules and current[rule, length] != EMPTY:
            length += 1
        cell, fits, growth, label = int(draw[3] * length), 0, 0, EMPTY
        first = int(draw[4] * (columns + _COLUMNS_AT_ONCE)) - _COLUMNS_AT_ONCE if columns > _COLUMNS_AT_ONCE else 0
        first = max(0, min(first, columns - _COLUMNS_AT_ONCE))
        last = min(columns, first + _COLUMNS_AT_ONCE)
        n_trial = _copy(current, n_rules, trial, place if move >= _DROP_RULE else none)
        if move < _RETUNE:
            fits = 2
        elif move < _REPLACE:
            fits, growth = 1 + (length > 1 and draw[5] < 0.5), 0
        elif move < _EXTEND:
            cell, fits = min(length, width - 1), 1 + (draw[5] < 0.5)
        elif move < _DROP_CONDITION:
            trial[rule, cell] = EMPTY
        elif move < _DROP_RULE:
            for cell in range(width):
                trial[rule, cell] = EMPTY
        elif move < _MOVE_RULE:
            for cell in range(width):
                trial[place, cell], trial[rule + (rule >= place), cell] = current[rule, cell], EMPTY
        else:
            inherited = 0
            for index in range(length if draw[5] < 0.3 else 0):
                if index != cell and inherited < width - 4:
                    trial[place, inherited] = current[rule, index]
                    inherited += 1
            growth = 1 + int(draw[6] * (2 if inherited else 4))
            rule, cell, length, label = place, inherited, inherited + growth, int(draw[7] * len(data.costs))
            fits = growth + length - 1
        span = length + (_REPLACE <= move < _EXTEND and length < width)
        for fit in range(fits):
            if fit == 0:
                _measure(data, pool, scratch, trial, n_trial, power)
                for index in range(len(data.costs) if label != EMPTY else 0):
                    scratch.losses[rule, index] = 0.0 if index == label else data.costs[index]
            old, trial[rule, cell] = trial[rule, cell], EMPTY
            growing = fit < growth - 1
            found = _gather(
                data, pool, scratch, trial, n_trial, rule, _ROWS_TO_GROW if fit < growth else _ROWS_TO_FIT, draw[8]
            )
            won = lost = 1e-9
            for index in range(found):
                won += max(scratch.gains[index], 0.0)
                lost -= min(scratch.gains[index], 0.0)
            if label != EMPTY and won < unit:
                break
            scale = 1.0
            if growing:
                scale = (won / lost) ** (0.5 + 0.5 * draw[9])
            elif fit == 0 and fits > 1:
                scale = 4.0 ** (2 * draw[9] - 1)
            target, total = draw[10] * won, 0.0
            for index in range(found):
                gain = scratch.gains[index]
                if gain < 0:
                    gain *= scale
                elif 0 <= target < gain and growing:
                    gain, target = gain + won, -1.0
                else:
                    target -= gain
                scratch.gains[index] = gain
                total += gain
            slot = (slot + 1) % (len(scratch.held) - 1)
            while scratch.held[slot]:
                slot = (slot + 1) % (len(scratch.held) - 1)
            narrow = old != EMPTY and (move < _RETUNE or (fit > 0 and draw[4] * 1024 % 1 < 0.5))
            low, high = (pool.column[old], pool.column[old] + 1) if narrow else (first, last)
            value = _best_condition(data, pool, scratch, found, low, high, slot, bit_price, size_price)
            if value > total or (fit == 0 and value > -np.inf):
                mark(data.planes[pool.column[slot]], pool.passes[slot], pool.rows[slot])
                trial[rule, cell] = slot
            cell = (cell + 1 + (0 if label != EMPTY else int(draw[6] * (span - 1)))) % span
        new_cost, new_bits, new_size = _measure(data, pool, scratch, trial, n_trial, power)
        rise = new_cost - cost + bit_price * (new_bits - bits) + size_price * (new_size - size)
        improved = new_size <= limit and new_cost + bit_price * new_bits < best_cost + bit_price * best_bits - 1e-9
        changed = improved or (
            new_size <= limit + OVERDRAFT and rise <= -heat * unit * (1 - step / len(draws)) * np.log(draw[11])
        )
        if changed:
            n_rules, cost, bits, size = _copy(trial, n_trial, current, none), new_cost, new_bits, new_size
        if improved:
            n_best, best_cost, best_bits = _copy(trial, n_trial, best, none), cost, bits
    return n_best, best_cost, best_bits, size_price
