"""How large a class is, and so which theorem serves it best. Every choice here is made without the examples."""

import math
from dataclasses import dataclass

from paclearn import bounds
from paclearn._base.errors import InputError


@dataclass(frozen=True)
class Capacity:
    """What is known of a class: ln of its size, its VC dimension, or both."""

    log_size: float | None
    dimension: int | None

    @classmethod
    def of(cls, concepts: object) -> "Capacity":
        """Read from the attributes `log_size` or `size`, and `vc_dimension`. Upper bounds will do."""
        log_size = getattr(concepts, "log_size", None)
        if log_size is None and (size := getattr(concepts, "size", None)) is not None:
            log_size = math.log(size)
        dimension = getattr(concepts, "vc_dimension", None)
        if dimension == math.inf:
            raise InputError("a class of infinite VC dimension is not PAC learnable (VC-12); try MDLLearner")
        if log_size is None and dimension is None:
            raise InputError("give the class a `size`, `log_size` or `vc_dimension`, so that a theorem applies")
        return cls(log_size, dimension)

    def consistent_rows(self, epsilon: float, delta: float) -> tuple[int, str]:
        """The examples that a consistent learner needs, and the theorem that says so."""
        options = []
        if self.log_size is not None:
            options.append((bounds.consistent_rows(self.log_size, epsilon, delta), "PAC-6"))
        if self.dimension is not None:
            options.append((bounds.vc_rows(self.dimension, epsilon, delta), "VC-4"))
        return min(options)

    def agnostic_rows(self, epsilon: float, delta: float) -> int:
        """The examples that an empirical risk minimiser needs (VC-11)."""
        options = []
        if self.log_size is not None:
            options.append(bounds.agnostic_rows(self.log_size, epsilon, delta))
        if self.dimension is not None:
            options.append(bounds.vc_agnostic_rows(self.dimension, epsilon, delta))
        return min(options)

    def radius(self, m: int, log_delta: float) -> float:
        """How far apart true and training error can be for any member (VC-11)."""
        options = []
        if self.log_size is not None:
            options.append(bounds.finite_radius(self.log_size, m, log_delta=log_delta))
        if self.dimension is not None:
            options.append(bounds.vc_radius(self.dimension, m, log_delta=log_delta - math.log(2)))
        return min(options)

    def error_bound(self, errors: int, m: int, log_delta: float) -> tuple[float, str]:
        """The true error of any member with that many errors on m examples, and the theorem that says so."""

        def by_size(k: int) -> tuple[float, str]:
            return bounds.occam(k, m, (self.log_size or 0) / math.log(2), log_delta=log_delta), "CERT-2"

        def by_dimension(k: int) -> tuple[float, str]:
            return bounds.vc_upper(k, m, self.dimension or 0, log_delta=log_delta), "CERT-5"

        if self.log_size is None or self.dimension is None:
            return by_dimension(errors) if self.log_size is None else by_size(errors)
        # Taking the smaller of the two after seeing the errors would spend delta twice.
        return min(by_size, by_dimension, key=lambda bound: bound(0))(errors)
