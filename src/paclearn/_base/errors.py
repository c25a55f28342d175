"""The errors that users are meant to see."""


class InputError(ValueError):
    """Bad input. The message is one line that names the cause and, where there is one, the cure."""


class GoalNotMet(ValueError):
    """The input is sound, but its rows cannot support the guarantee that was asked for."""
