import _thread
import itertools
import threading
import tracemalloc

import numpy as np
import pytest
from scipy import sparse

from paclearn._base.deadline import Deadline
from paclearn._base.errors import InputError
from paclearn.dimension import search, vc, vc_dimension
from paclearn.dimension.systems import as_system


def shattered(matrix, columns):
    return len(set((matrix[:, list(columns)] @ (1 << np.arange(len(columns)))).tolist())) == 2 ** len(columns)


def exhaustive(matrix):
    """Lists every shattered set, level by level: each extends a shattered set by a later column."""
    last, patterns, size = np.array([-1]), np.zeros((1, len(matrix)), int), -1
    while len(last):
        size += 1
        sets, later = np.nonzero(last[:, None] < np.arange(matrix.shape[1]))
        longer = 2 * patterns[sets] + matrix.T[later]
        seen = np.zeros((len(longer), 2 << size), bool)
        np.put_along_axis(seen, longer, True, axis=1)
        full = seen.all(axis=1)
        last, patterns = later[full], longer[full]
    return size


def random_system(seed, most_rows, most_columns):
    rng = np.random.default_rng(seed)
    rows, columns = rng.integers(1, most_rows + 1), rng.integers(1, most_columns + 1)
    if seed % 4 == 0:  # A graph's closed neighbourhoods.
        edges = rng.random((columns, columns)) < rng.random() / 2
        return edges | edges.T | np.eye(columns, dtype=bool)
    densities = [rng.random(columns), rng.random(), rng.random((rows, 1)) ** 3][seed % 4 - 1]
    return rng.random((rows, columns)) < densities


def cube(n):
    return np.array(list(itertools.product([0, 1], repeat=n)))


def check(matrix, dimension, **settings):
    found = vc_dimension(matrix, **settings)
    assert (found.lower, found.upper, len(found.witness)) == (dimension,) * 3
    assert shattered(matrix, found.witness)


def test_agrees_with_exhaustive_search_on_small_systems():
    for seed in range(2000):
        matrix = random_system(seed, 48, 11)
        check(matrix, exhaustive(matrix), threads=1)


def decides(matrix, size, threads):
    attempt = search.Search(as_system(matrix), size, threads, Deadline(None))
    attempt.run(60)
    assert attempt.finished
    assert attempt.witness is None or (len(attempt.witness) == size and shattered(matrix, attempt.witness))
    return attempt.witness is not None


def test_the_search_decides_each_size_without_the_greedy_start_and_with_any_memory(monkeypatch):
    for seed in range(200):
        # The sparse, tall ones have bitsets of many words.
        matrix = random_system(seed, 120, 12) if seed % 20 else np.random.default_rng(seed).random((900, 22)) < 0.11
        dimension = exhaustive(matrix)
        for most_words in (1 << 20, 0):
            monkeypatch.setattr(search, "MOST_WORDS", most_words)
            assert dimension < 2 or decides(matrix, dimension, 1 + seed % 2)
            assert dimension < 1 or not decides(matrix, dimension + 1, 1 + seed % 2)


@pytest.mark.parametrize("missing", [0b000000, 0b000001, 0b101000, 0b111111])
def test_one_row_in_thousands_decides(missing):
    # No two padding columns meet, so at most one is in a shattered set. They keep the cells many words long.
    patterns = np.delete(cube(6), missing, axis=0)
    lacking = np.hstack([patterns.repeat(80, axis=0), np.tile(np.eye(80, dtype=int), (63, 1))])
    lacking = np.random.default_rng(missing).permutation(lacking)
    last_rows = np.hstack([cube(6)[[missing, missing]], np.eye(80, dtype=int)[:2]])
    assert not decides(np.vstack([lacking, last_rows[:1]]), 7, 2)
    assert decides(np.vstack([lacking, last_rows]), 7, 2)


@pytest.mark.parametrize("size", [3, 5, 7, 10])
def test_finds_a_planted_set_with_one_row_for_each_pattern_and_not_one_that_lacks_a_row(size):
    rng = np.random.default_rng(size)
    planted = np.hstack([cube(size), rng.random((2**size, 25)) < 0.5])[:, rng.permutation(size + 25)]
    check(planted, size)
    check(np.vstack([planted[1:], planted[-1:]]), size - 1)


def test_classes_of_known_dimension():
    lines = cube(9)
    runs = (np.diff(lines, prepend=0) == 1).sum(axis=1)
    check(np.tri(10, 9, -1, dtype=int), 1)
    for intervals in (1, 2, 3):
        check(lines[runs <= intervals], 2 * intervals)
    check(lines, 9)
    check(cube(4) @ cube(4).T % 2, 4)  # Parities.
    check(cube(4) @ cube(4).T > 0, 4)  # Monotone disjunctions.
    check(np.ones((5, 3), int), 0)
    check(np.zeros((5, 0), int), 0)
    assert vc_dimension(np.zeros((0, 3))) == vc.VCDimension(-1, -1, ())


def test_the_witness_is_the_same_on_any_number_of_threads_and_however_the_search_is_cut_into_turns(monkeypatch):
    matrix = np.random.default_rng(0).random((110, 45)) < 0.35
    expected = vc_dimension(matrix, threads=1)
    assert all(vc_dimension(matrix, threads=threads) == expected for threads in (2, 3, 7))
    monkeypatch.setattr(vc, "_FIRST_TURN_SECONDS", 1e-4)
    assert vc_dimension(matrix, time_limit=600, threads=3) == expected


@pytest.mark.parametrize("time_limit", [0, 0.01, 0.5])
def test_bounds_under_a_time_limit_enclose_a_hidden_set(time_limit):
    rng = np.random.default_rng(0)
    matrix = np.hstack([rng.random((512, 500)) < 0.5, cube(9)])
    matrix = np.vstack([matrix, rng.random((8, 509)) < 0.5])  # Hides the planted columns' perfect balance.
    found = vc_dimension(matrix, time_limit=time_limit)
    assert 5 <= found.lower == len(found.witness) <= found.upper == 9
    assert shattered(matrix, found.witness)


def test_a_search_cut_short_proves_nothing():
    attempt = search.Search(as_system(np.random.default_rng(0).random((600, 400)) < 0.5), 9, 2, Deadline(None))
    attempt.run(0.02)
    assert not attempt.finished


def test_ctrl_c_ends_the_search_and_its_threads():
    attempt = search.Search(as_system(np.random.default_rng(0).random((600, 400)) < 0.5), 9, 2, Deadline(None))
    before = set(threading.enumerate())
    timer = threading.Timer(0.1, _thread.interrupt_main)
    with pytest.raises(KeyboardInterrupt):  # noqa: PT012
        timer.start()
        attempt.run(60)
    timer.join()
    assert set(threading.enumerate()) <= before


def test_a_sparse_graph_is_never_made_dense():
    n = 50_000
    path_with_chords = sparse.diags_array([1.0] * 5, offsets=[-7, -1, 0, 1, 7], shape=(n, n))
    vc_dimension(random_system(5, 60, 30))
    tracemalloc.start()
    found = vc_dimension(path_with_chords, threads=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found.lower == found.upper == exhaustive(path_with_chords.tocsr()[:40, :40].toarray() > 0)
    assert peak < n * n / 8 / 2


@pytest.mark.parametrize("form", [sparse.csr_array, sparse.csc_matrix, sparse.coo_array, np.ndarray.tolist, np.float32])
def test_every_form_of_matrix_gives_the_same_result(form):
    matrix = np.random.default_rng(1).integers(2, size=(30, 12))
    assert vc_dimension(form(matrix)) == vc_dimension(matrix)


def test_stored_zeros_are_zeros_and_the_input_is_left_alone():
    matrix = sparse.csr_array(np.ones((4, 2)))
    matrix.data[:] = cube(2).ravel()
    assert vc_dimension(matrix).witness == (0, 1)
    assert matrix.nnz == 8


@pytest.mark.parametrize(
    ("matrix", "settings", "message"),
    [
        ([[0, 2]], {}, "not 2"),
        ([[0, np.nan]], {}, "not nan"),
        ([[0, None]], {}, "not None"),
        ([["a", "b"]], {}, "not 'a'"),
        (sparse.csr_array([[0, -1]]), {}, "not -1"),
        ([0, 1], {}, "a row for each set"),
        ([[0, 1], [1]], {}, "differ in length"),
        ([[0, 1]], {"time_limit": -1}, "time limit"),
        ([[0, 1]], {"time_limit": np.nan}, "time limit"),
        ([[0, 1]], {"threads": 0}, "threads"),
    ],
)
def test_bad_input_is_refused(matrix, settings, message):
    with pytest.raises(InputError, match=message):
        vc_dimension(matrix, **settings)
