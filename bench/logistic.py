"""A logistic regression whose weights keep to a given direction."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

RIDGE = 0.002

Floats = NDArray[np.float64]


def fit(signs: Floats, labels: Floats, importance: Floats, direction: Floats, ridge: float = RIDGE) -> Floats:
    """Newton's method. A sign that comes out against its direction is dropped, and the rest are fitted again."""
    is_used = np.ones(len(direction), dtype=bool)
    while True:
        used, weights = signs * is_used, np.zeros(len(direction))
        for _ in range(30):
            chance = 1 / (1 + np.exp(-used @ weights))
            slope = used.T @ (importance * (chance - labels)) + ridge * weights
            curve = (used.T * importance * chance * (1 - chance)) @ used + ridge * np.eye(len(direction))
            weights -= np.linalg.solve(curve, slope)
        if (weights * direction >= 0).all():
            return weights
        is_used[np.argmin(weights * direction)] = False
