"""The faces for scikit-learn, River and notebooks."""

from paclearn.estimators.certified import CertifiedClassifier
from paclearn.estimators.readable import RuleListClassifier, ScorecardClassifier, load

__all__ = ["CertifiedClassifier", "RuleListClassifier", "ScorecardClassifier", "load"]
