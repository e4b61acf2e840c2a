"""Values for `scoring=` in scikit-learn's searches, under `sklearn_crfsuite.scorers`'s names."""

from sklearn.metrics import make_scorer

from structpred import metrics

__all__ = ["flat_accuracy", "sequence_accuracy", "span_f1"]

flat_accuracy = make_scorer(metrics.flat_accuracy_score)
sequence_accuracy = make_scorer(metrics.sequence_accuracy_score)
span_f1 = make_scorer(metrics.span_f1_score)
