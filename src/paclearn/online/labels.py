"""Between the user's two labels and the signs that learners work with."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from paclearn._base.errors import InputError


class LabelCoding:
    """Which label is negative and which positive, settled as each first appears.

    1 and True are positive. Any other first label is negative, and a second label takes the side left free.

    Args:
        classes: The negative and the positive label, if known. Either may be None.

    Attributes:
        signs: The sign of each label met so far.
        answers: What to predict for the negative and the positive side. A side with no label yet gets the usual
            partner of 0, 1, -1, False or True, and None beside any other label.
    """

    def __init__(self, classes: Sequence[Any] | None = None) -> None:
        self.signs: dict[Any, float] = {}
        self.answers: tuple[Any, Any] = (0, 1)
        if classes is not None:
            if len(classes) != 2 or (classes[0] is not None and classes[0] == classes[1]):
                raise InputError(f"classes must be two different labels, the negative one first, not {classes!r}")
            self._settle({_plain(c): sign for c, sign in zip(classes, (-1.0, 1.0), strict=True) if c is not None})

    @property
    def classes(self) -> tuple[Any, Any]:
        """The negative and the positive label, with None for one that is not yet known."""
        by_sign = {sign: label for label, sign in self.signs.items()}
        return by_sign.get(-1.0), by_sign.get(1.0)

    def including(self, label: Any) -> "LabelCoding":
        """A coding that knows this label too. This one is unchanged, so a refusal leaves no trace."""
        label = _plain(label)
        if label in self.signs:
            return self
        if len(self.signs) == 2:
            negative, positive = self.classes
            raise InputError(f"{label!r} is a third label, after {negative!r} and {positive!r}; only two are allowed")
        sign = -sum(self.signs.values()) or (1.0 if label == 1 else -1.0)
        wider = LabelCoding()
        wider._settle({**self.signs, label: sign})
        return wider

    def encode(self, y: ArrayLike, count: int) -> tuple["LabelCoding", NDArray[np.int8]]:
        """A coding that knows all these labels, and their signs."""
        labels = np.asarray(y)
        if labels.shape != (count,):
            raise InputError(f"need one label for each of the {count} rows, not the shape {labels.shape}")
        coding, signs, unread = self, np.zeros(count, dtype=np.int8), np.ones(count, dtype=bool)
        while unread.any():
            label = labels[unread.argmax()]
            coding = coding.including(label)
            same = labels == label
            signs += same * np.int8(coding.signs[label])
            unread &= ~same
        return coding, signs

    def decode(self, scores: NDArray[np.float64]) -> NDArray[Any]:
        """The label of each score. A score of 0 is positive."""
        mixed = isinstance(self.answers[0], str) != isinstance(self.answers[1], str)
        return np.array(self.answers, dtype=object if mixed else None)[(scores >= 0).astype(np.intp)]

    def _settle(self, signs: dict[Any, float]) -> None:
        self.signs = signs
        negative, positive = self.classes
        if negative is None and positive == 1:
            negative = type(positive)(0)
        elif positive is None and negative in (0, -1):
            positive = type(negative)(1)
        self.answers = (negative, positive) if signs else (0, 1)


def _plain(label: Any) -> Any:
    label = label.item() if isinstance(label, np.generic) else label
    if not isinstance(label, str | int) and not (isinstance(label, float) and np.isfinite(label)):
        raise InputError(f"a label must be text, a boolean or a finite number, not {label!r}")
    return label
