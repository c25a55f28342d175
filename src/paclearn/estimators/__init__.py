"""The faces for scikit-learn, River and notebooks."""
