import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from paclearn._base.errors import InputError
from paclearn.pac import BitReader, BitWriter, elias_gamma, is_prefix_free, kraft_sum, prefix_code


def test_kraft_inequality_in_both_directions():
    assert kraft_sum([1, 2, 3, 3]) == 1
    assert prefix_code([3, 1, 3, 2]) == ["110", "0", "111", "10"]
    assert not is_prefix_free(["0", "01"])
    assert not is_prefix_free(["1", "0", "1"])
    for lengths in ([1, 1, 2], [1, 1, 2000]):
        with pytest.raises(InputError, match="above 1"):
            prefix_code(lengths)


@given(st.lists(st.integers(0, 8), max_size=12).filter(lambda lengths: sum(2.0**-n for n in lengths) <= 1))
def test_any_lengths_within_the_inequality_get_a_code(lengths):
    words = prefix_code(lengths)
    assert list(map(len, words)) == lengths
    assert not any(a.startswith(b) for i, a in enumerate(words) for j, b in enumerate(words) if i != j)


def test_gamma_code():
    assert [elias_gamma(i) for i in (1, 2, 3, 4, 9)] == ["1", "010", "011", "00100", "0001001"]
    assert all(len(elias_gamma(i)) == 2 * math.floor(math.log2(i)) + 1 for i in range(1, 300))
    assert is_prefix_free(map(elias_gamma, range(1, 300)))


@pytest.mark.parametrize("count", range(1, 20))
def test_the_bounded_code_wastes_nothing(count):
    writers = [BitWriter() for _ in range(count)]
    for number, writer in enumerate(writers):
        writer.bounded(number, count)
    assert is_prefix_free(writer.bits for writer in writers)
    assert kraft_sum(map(len, writers)) == 1


@given(st.booleans(), st.integers(min_value=1), st.integers(), st.integers(min_value=0), st.integers(min_value=1))
def test_decoding_inverts_encoding(flag, positive, signed, number, spare):
    writer = BitWriter()
    writer.flag(flag)
    writer.gamma(positive)
    writer.signed(signed)
    writer.bounded(number, number + spare)
    reader = BitReader(writer.bits)
    read = reader.flag(), reader.gamma(), reader.signed(), reader.bounded(number + spare)
    assert (*read, reader.remaining) == (flag, positive, signed, number, 0)


@pytest.mark.parametrize(
    "action",
    [
        lambda: elias_gamma(0),
        lambda: BitWriter().bounded(3, 3),
        lambda: BitReader("001").gamma(),
        lambda: BitReader("021"),
        lambda: kraft_sum([-1]),
    ],
)
def test_bad_input_is_refused(action):
    with pytest.raises(InputError):
        action()
