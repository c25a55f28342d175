"""Arguments in, text or JSON out."""

from paclearn.cli.app import main

__all__ = ["main"]
