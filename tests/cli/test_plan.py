import pytest


@pytest.mark.parametrize(
    ("flags", "rows"),
    [
        ("--error 0.05", 59),
        ("--error 0.05 --expected-error 0", 59),
        ("--error 0.05 --delta 0.01", 90),
        ("--error 1e-7", 29_957_322),
        ("--error 0.1 --expected-error 0.05", 203),
        ("--error 0.1 --bits 20", 161),
    ],
)
def test_rows_needed(cli, flags, rows):
    assert cli("plan", *flags.split(), "--json").json["rows_needed"] == rows
    assert f"You need {rows:,} " in cli("plan", *flags.split()).out


def test_an_expected_error_also_gives_the_first_size_and_heeds_the_power(cli):
    flags = ("plan", "--error", 0.1, "--expected-error", 0.05)
    assert cli(*flags, "--json").json["first_rows"] == 179
    assert "Exactly 179" in cli(*flags).out
    assert cli(*flags, "--power", 0.95, "--json").json["rows_needed"] > 203


def test_the_theorems_stand_side_by_side(cli):
    plan = cli("plan", "--error", 0.1, "--vc", 3, "--json").json
    learning = [size for size in plan["comparison"] if size["task"] == "learn"]
    assert [size["rows"] for size in learning if size["theorem"] == "VC-4"] == [680, 1686]
    assert 0 < plan["lower_bound"] < plan["rows_needed"] == min(s["rows"] for s in learning if s["sufficient"]) < 680
    text = cli("plan", "--error", 0.1, "--vc", 3).out
    assert all(f"{size['rows']:,}  {size['method']}" in text for size in plan["comparison"])


def test_infinite_dimension_is_not_learnable(cli):
    finished = cli("plan", "--error", 0.1, "--vc", "inf", "--json")
    assert (finished.status, finished.json["learnable"], finished.json["rows_needed"]) == (0, False, None)
    assert "Not learnable" in cli("plan", "--error", 0.1, "--vc", "inf").out


def test_percentages_keep_their_digits(cli):
    assert "at most 0.25%, with 99.99999% confidence" in cli("plan", "--error", 0.0025, "--delta", 1e-7).out


@pytest.mark.parametrize("flags", ["--error 1e-40 --vc 5", "--error 0.01 --vc 1e12", "--error 1e-20 --bits 1e9"])
def test_huge_answers_are_given(cli, flags):
    assert cli("plan", *flags.split(), "--json").json["rows_needed"] > 10**14


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--error 5", "write 5% as 0.05"),
        ("--error 0", "between 0 and 1"),
        ("--error nan", "error"),
        ("--error 0.1 --delta 1", "delta"),
        ("--error 0.1 --power 80", "power"),
        ("--error 0.1 --expected-error 0.1", "no number of rows"),
        ("--error 0.1 --expected-error=-0.1", "expected error"),
        ("--error 0.1 --expected-error 0.09999", "99% of the goal"),
        ("--error 0.1 --expected-error 0.09999999999999999", "limited"),
        ("--error 1e-300", "limited"),
        ("--error 1e-300 --vc 3", "1e308 rows"),
        ("--error 0.1 --vc 2.5", "whole number"),
        ("--error 0.1 --bits inf", "1e308 rows"),
        ("--error 0.1 --vc 3 --bits 9", "at most one"),
    ],
)
def test_bad_input_gets_one_line(cli, flags, cause):
    finished = cli("plan", *flags.split())
    assert (finished.status, finished.out, finished.err.count("\n")) == (2, "", 1)
    assert cause in finished.err
