"""Which scores lead, and what they are called."""

from collections.abc import Mapping
from typing import Any

_MEANS = {
    "weighted_auc": "Weighted AUC",
    "macro_auc": "Macro AUC",
    "macro_f1": "Macro F1",
    "macro_precision": "Macro precision",
    "macro_recall": "Macro recall",
    "macro_specificity": "Macro specificity",
    "accuracy": "Accuracy",
}


def leading_measures(scores: Mapping[str, Any]) -> dict[str, str]:
    """By their keys in the scores' "overall". Of two answers, the one that is looked for speaks."""
    sought = scores.get("sought")
    if not sought:
        return _MEANS
    return {
        "f1": f"F1 for “{sought}”",
        "precision": "Precision",
        "recall": "Recall",
        "specificity": "Specificity",
        "weighted_auc": "AUC",
        "macro_f1": "Macro F1",
        "accuracy": "Accuracy",
    }
