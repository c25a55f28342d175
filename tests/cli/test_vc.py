import numpy as np
import pytest


def test_a_matrix_with_a_header_names_its_witness(cli, tmp_path):
    (tmp_path / "sets.csv").write_text("tea,\x1b[2J,milk\n0,0,0\n0,1,0\n1,0,0\n1,1,0\n")
    result = cli("vc", tmp_path / "sets.csv", "--json").json
    assert (result["lower"], result["upper"], result["witness"]) == (2, 2, ["tea", "\x1b[2J"])
    assert cli("vc", tmp_path / "sets.csv").out.splitlines()[:2] == [
        "The VC dimension is 2.",
        "  Shattered  {tea, \\x1b[2J}",
    ]


def test_a_time_limit_gives_both_bounds(cli, tmp_path):
    np.savetxt(tmp_path / "sets.txt", np.random.default_rng(0).integers(2, size=(600, 300)), "%d")
    finished = cli("vc", tmp_path / "sets.txt", "--time-limit", 0)
    assert finished.status == 0
    assert "and at most 9; time ran out" in finished.out


@pytest.mark.parametrize(("flags", "message"), [([], "--graph"), (["--graph", "--time-limit=-1"], "time limit")])
def test_bad_input_is_one_line_and_status_2(cli, tmp_path, flags, message):
    (tmp_path / "edges.txt").write_text("1 2\n2 3\n3 4\n")
    finished = cli("vc", tmp_path / "edges.txt", *flags)
    assert (finished.status, finished.out, finished.err.count("\n")) == (2, "", 1)
    assert message in finished.err


@pytest.mark.parametrize(
    ("name", "dimension"), [("karate", 3), ("dolphins", 3), ("yeast", 3), ("p2p-Gnutella09", 5), ("ca-HepPh", 5)]
)
def test_real_graphs(cli, shared, name, dimension):
    path = shared(f"data/graphs/{name}.txt")
    result = cli("vc", path, "--graph", "--json", "--time-limit", 120).json
    assert result["lower"] == result["upper"] == len(result["witness"]) == dimension
    edges = np.loadtxt(path, dtype=int)
    vertices = np.unique(edges)
    near = [np.isin(vertices, edges[(edges == vertex).any(axis=1)]) for vertex in result["witness"]]
    assert len(set(zip(*near, strict=True))) == 2**dimension
