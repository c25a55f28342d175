"""Files to online learners: what `paclearn stream` and `paclearn aggregate` do."""

from paclearn.streams.aggregation import aggregate_table
from paclearn.streams.learning import learn_stream
from paclearn.streams.model import LEARNERS

__all__ = ["LEARNERS", "aggregate_table", "learn_stream"]
