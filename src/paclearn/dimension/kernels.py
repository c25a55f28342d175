"""The exhaustive search for a shattered set of a given size.

Columns come in order of falling degree, and each set is met once, under its last column: its root. The columns
chosen so far divide the rows into cells, one for each pattern. If `more` columns are still to come, each of them
must cut every cell into two parts of at least 2^(more - 1) rows, and all the pruning comes from that.
"""

from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from paclearn._base.jit import kernel, popcount

Integers = NDArray[np.int64]
Words = NDArray[np.uint64]

# The steps of the kernel allocate nothing and are never called from Python. Without reference counts and wrappers
# they compile in half the time, which matters on a first run: most searches are shorter than their compilation.
_step = register_jitable(_nrt=False, error_model="numpy")


class Incidence(NamedTuple):
    """A sparse 0/1 matrix, both by rows (sorted) and by columns."""

    row_starts: Integers
    columns: NDArray[np.int32]
    column_starts: Integers
    rows: NDArray[np.int32]


class Neighbourhood(NamedTuple):
    """Room for the part of the matrix near one root. `hits` and `slots` are all zero between uses."""

    hits: Integers  # For each column, the rows that it shares with the root.
    partners: Integers  # The columns that can join the root.
    slots: Integers  # For each row, 1 + its position in the bitsets.
    members: Integers  # The rows that have a slot.
    bits: Words  # The partners' bitsets, one after another.


class Cells(NamedTuple):
    """For each depth, the cells as sparse bitsets: cell i is entries first[i] to last[i] of (word, mask)."""

    word: NDArray[np.uint32]
    mask: Words
    first: Integers
    last: Integers
    size: Integers


class Path(NamedTuple):
    """For each depth, the partners that can come next, how many there are, and which is to be tried."""

    candidates: NDArray[np.uint32]
    counts: Integers
    tried: Integers
    witness: Integers


def workspace(system: Incidence, size: int, most_words: int) -> tuple[Neighbourhood, Cells, Path]:
    """All the memory that one thread needs to look for `size` columns."""
    rows, columns, depths = len(system.row_starts) - 1, len(system.column_starts) - 1, size - 1
    # No partner has a lower degree than the root, so their bits on the root's rows are no more than the matrix's ones.
    words = max(len(system.rows) // 64 + columns, min(columns * (rows // 64 + 1), most_words))
    hits, partners = np.zeros((2, columns), np.int64)
    slots, members = np.zeros((2, rows), np.int64)
    near = Neighbourhood(hits, partners, slots, members, np.empty(words, np.uint64))
    entries = depths, min(2 * rows, (rows // 64 + 2) << depths)
    cells = Cells(
        np.empty(entries, np.uint32), np.empty(entries, np.uint64), *np.zeros((3, depths, 1 << depths), np.int64)
    )
    return near, cells, Path(np.empty((depths, columns), np.uint32), *np.zeros((3, size), np.int64))


@kernel
def search_roots(
    system: Incidence, near: Neighbourhood, cells: Cells, path: Path, worker: int, cursors: Integers, limits: Integers
) -> None:
    """Fill `path.witness`, of length 2 or more, with shattered columns under every `len(cursors)`-th root.

    Roots above any entry of `limits` are abandoned: a worker that succeeds writes its root there, and the caller
    writes -1 to interrupt. `cursors[worker]` is the first of this worker's roots that is not yet ruled out.
    """
    size = len(path.witness)
    while cursors[worker] < len(near.hits) and not _abandoned(cursors[worker], limits):
        root = path.witness[0] = cursors[worker]
        count = path.counts[0] = _partners(system, near, root, 1 << (size - 2))
        if count >= size - 1:
            inside = system.column_starts[root + 1] - system.column_starts[root]
            width = _pack(system, near, root, count)
            _first_cells(cells, inside, width)
            if _descend(system, near, cells, path, width // 64 + 1, limits):
                limits[worker] = root
                return
            if _abandoned(root, limits):
                return
        cursors[worker] += len(cursors)


@_step
def _abandoned(root: int, limits: Integers) -> bool:
    for index in range(len(limits)):  # noqa: SIM110
        if limits[index] < root:
            return True
    return False


@_step
def _partners(system: Incidence, near: Neighbourhood, root: int, need: int) -> int:
    """List the earlier columns that show each of the four patterns with the root `need` times; return how many."""
    starts, hits, found = system.column_starts, near.hits, near.partners
    met = 0
    for position in range(starts[root], starts[root + 1]):
        row = system.rows[position]
        for entry in range(system.row_starts[row], system.row_starts[row + 1]):
            column = system.columns[entry]
            if column >= root:
                break
            found[met] = column
            met += hits[column] == 0
            hits[column] += 1
    degree, count = starts[root + 1] - starts[root], 0
    for index in range(met):
        partner = found[index]
        both, hits[partner] = hits[partner], 0
        alone = starts[partner + 1] - starts[partner] - both
        # `alone` is at least degree - both, by the order of the columns.
        if need <= both <= degree - need and len(near.slots) - degree - alone >= need:
            found[count] = (degree - both) << 32 | partner
            count += 1
    _sort(found, count)  # Most rows in common first.
    for index in range(count):
        found[index] &= 0xFFFFFFFF
    return count


@_step
def _sort(values: Integers, count: int) -> None:
    """Shell's sort, which compiles in a fraction of the time that NumPy's takes."""
    gap = count
    while gap > 1:
        gap = (gap + 1) // 3
        for start in range(gap, count):
            index, value = start, values[start]
            while index >= gap and values[index - gap] > value:
                values[index] = values[index - gap]
                index -= gap
            values[index] = value


@_step
def _pack(system: Incidence, near: Neighbourhood, root: int, count: int) -> int:
    """Write the partners as bitsets over the root's rows and then the others, and return the number of rows.

    Where the other rows do not fit they are left out. The search then prunes less, and its finds need checking.
    """
    starts, slots, bits = system.column_starts, near.slots, near.bits
    used = 0
    for index in range(-1, count):
        column = root if index < 0 else near.partners[index]
        for position in range(starts[column], starts[column + 1]):
            row = system.rows[position]
            if slots[row] == 0:
                near.members[used] = row
                used += 1
                slots[row] = used
    width = used + (used < len(slots))  # One row stands for all those that meet no partner.
    if count * (width // 64 + 1) > len(bits):
        width = starts[root + 1] - starts[root]
    words = width // 64 + 1
    for index in range(count * words):
        bits[index] = 0
    for index in range(count):
        for position in range(starts[near.partners[index]], starts[near.partners[index] + 1]):
            slot = slots[system.rows[position]] - 1
            if slot < width:
                bits[index * words + (slot >> 6)] |= 1 << (slot & 63)
    for index in range(used):
        slots[near.members[index]] = 0
    return width


@_step
def _first_cells(cells: Cells, inside: int, width: int) -> None:
    """The cells at depth 0: the rows with the root, and those without."""
    entry = slot = 0
    for cell in range(2):
        end = width if cell else inside
        cells.first[0, cell], cells.size[0, cell] = entry, end - slot
        while slot < end:
            cells.word[0, entry], cells.mask[0, entry] = slot >> 6, 0
            while slot < end and slot >> 6 == cells.word[0, entry]:
                cells.mask[0, entry] |= 1 << (slot & 63)
                slot += 1
            entry += 1
        cells.last[0, cell] = entry


@_step
def _descend(system: Incidence, near: Neighbourhood, cells: Cells, path: Path, words: int, limits: Integers) -> bool:
    """Complete the witness, which holds the root, by a depth-first search over the partners."""
    candidates, counts, tried, witness = path
    wanted, complete = len(witness) - 1, cells.size[0, 1] > 0
    for index in range(counts[0]):
        candidates[0, index] = index
    depth, tried[0] = 0, wanted - 1
    while depth >= 0 and not _abandoned(witness[0], limits):
        position, more = tried[depth], wanted - depth - 1
        if position >= counts[depth]:
            depth -= 1
            continue
        tried[depth] += 1
        witness[depth + 1] = near.partners[candidates[depth, position]]
        if more == 0:
            if complete or _shattered(system, near, witness):
                return True
            continue
        count = _refine(cells, near.bits, words, candidates, depth, position, more)
        if count >= more:
            depth += 1
            counts[depth], tried[depth] = count, more - 1
    return False


@_step
def _refine(
    cells: Cells, bits: Words, words: int, candidates: NDArray[np.uint32], depth: int, position: int, more: int
) -> int:
    """Cut each cell by one candidate, and keep the earlier ones that can still cut every part; return how many.

    Small cells reject the most at the least cost, so the smaller part of each cell comes before all the larger ones.
    """
    word, mask, first, last, size = cells
    below, need, free = depth + 1, 1 << (more - 1), 0
    chosen, count, cell_count = candidates[depth, position], position, (2 if size[0, 1] else 1) << depth
    for index in range(count):
        candidates[below, index] = candidates[depth, index]
    for cell in range(2 * cell_count):
        if cell < cell_count:
            start, middle = free, free + last[depth, cell] - first[depth, cell]
            ones_end, free, ones = start, middle, 0
            for entry in range(first[depth, cell], last[depth, cell]):
                part = mask[depth, entry] & bits[chosen * words + word[depth, entry]]
                word[below, ones_end], mask[below, ones_end] = word[depth, entry], part
                word[below, free], mask[below, free] = word[depth, entry], mask[depth, entry] ^ part
                ones_end += part != 0
                free += part != mask[depth, entry]
                ones += popcount(part)
            zeros = size[depth, cell] - ones
            one, zero = (cell, cell + cell_count) if ones <= zeros else (cell + cell_count, cell)
            first[below, one], last[below, one], size[below, one] = start, ones_end, ones
            first[below, zero], last[below, zero], size[below, zero] = middle, free, zeros

        kept, start, end = 0, first[below, cell], last[below, cell]
        if end - start <= 8:
            most = size[below, cell] - need
            for index in range(count):
                candidate, ones = candidates[below, index], 0
                for entry in range(start, end):
                    ones += popcount(mask[below, entry] & bits[candidate * words + word[below, entry]])
                candidates[below, kept] = candidate
                kept += (ones >= need) & (ones <= most)
        else:
            for index in range(count):
                candidate, ones, zeros = candidates[below, index], 0, 0
                for entry in range(start, end):
                    part = mask[below, entry] & bits[candidate * words + word[below, entry]]
                    ones += popcount(part)
                    zeros += popcount(mask[below, entry] ^ part)
                    if ones >= need and zeros >= need:
                        candidates[below, kept] = candidate
                        kept += 1
                        break
        count = kept
        if count < more:
            break
    return count


@_step
def _shattered(system: Incidence, near: Neighbourhood, columns: Integers) -> bool:
    """Whether the rows show every pattern on these columns, checked on the sparse matrix."""
    patterns, seen = near.slots, near.members
    for bit in range(len(columns)):
        for position in range(system.column_starts[columns[bit]], system.column_starts[columns[bit] + 1]):
            patterns[system.rows[position]] |= 1 << bit
    missing = 1 << len(columns)
    for pattern in range(missing):
        seen[pattern] = 0
    for row in range(len(patterns)):
        missing -= 1 - seen[patterns[row]]
        seen[patterns[row]], patterns[row] = 1, 0
    return missing == 0
