"""The real table behind `paclearn demo`."""

from sklearn.datasets import load_breast_cancer

from paclearn.tables import Table, frame_table

TARGET = "diagnosis"
CREDIT = "Data: Wisconsin diagnostic breast cancer (Wolberg, Street and Mangasarian), as scikit-learn ships it."


def demo_table() -> Table:
    data = load_breast_cancer()
    return frame_table(data.data, list(data.feature_names)).with_column(TARGET, data.target_names[data.target])
