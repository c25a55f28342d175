"""A program written against a release keeps working in every later one."""

from promises.interface import interface, promised


def test_nothing_promised_is_gone_moved_or_given_another_default():
    assert promised() - interface() == set()


def test_nothing_is_public_by_accident():
    assert interface() - promised() == set(), "run tests/promises/interface.py to promise these for good"
