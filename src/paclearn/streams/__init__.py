"""Files to online learners: what `paclearn stream` and `paclearn aggregate` do."""

from paclearn.streams.aggregation import METHODS, aggregate_table
from paclearn.streams.learning import learn_stream
from paclearn.streams.model import LEARNERS, StreamModel

__all__ = ["LEARNERS", "METHODS", "StreamModel", "aggregate_table", "learn_stream"]
