"""VC dimension, Littlestone dimension and growth."""

from paclearn.dimension.growth import growth_bounds, growth_function
from paclearn.dimension.littlestone import LittlestoneCalculator, littlestone_dimension
from paclearn.dimension.vc import VCDimension, vc_dimension

__all__ = [
    "LittlestoneCalculator",
    "VCDimension",
    "growth_bounds",
    "growth_function",
    "littlestone_dimension",
    "vc_dimension",
]
