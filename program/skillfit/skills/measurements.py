"""What training and evaluation record of each simulated matrix."""

from typing import Any

import numpy as np

from skillfit.skills import evidence
from skillfit.skills.corpus import Measurement
from skillfit.skills.correlations import correlate
from skillfit.skills.paper_features import paper_features
from skillfit.skills.rules import apply_rules


def _network_measures(values: np.ndarray) -> dict[str, Any]:
    return {"measures": evidence.gather_evidence(values).measures}


def _rules_and_features(values: np.ndarray) -> dict[str, Any]:
    correlations = correlate(evidence.informative_part(values))
    return {
        "rules": list(apply_rules(correlations).values()),
        "features": list(paper_features(correlations).values()),
    }


EVIDENCE = Measurement(f"evidence{evidence.VERSION}", _network_measures)
PAPER = Measurement("paper1", _rules_and_features)
