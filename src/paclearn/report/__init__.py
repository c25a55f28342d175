"""Self-contained HTML pages: one for a model and its certificate, and one for the lab."""

from paclearn.report.lab_page import save_lab_page
from paclearn.report.model_page import save_model_page

__all__ = ["save_lab_page", "save_model_page"]
