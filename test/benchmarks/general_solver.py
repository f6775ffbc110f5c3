"""Time one AFM fit by a general solver: general_solver.py FILE LIBRARY SOLVER SCALE TOLERANCE

The sparse matrix is built before the clock starts, and the slopes have no limits. glum can penalise
the students alone, as AFM does. scikit-learn penalises every weight, so the KC columns are
multiplied by SCALE, which divides their penalty by its square. The objective is always AFM's.
"""

import json
import sys
import time

import numpy as np
from scipy import sparse

import skillfit
from skillfit.study.sample import select_sample


def matrix_of(design, scale):
    steps = np.arange(len(design))
    rows = np.r_[steps, np.tile(design.to_tags(steps), 2)]
    kc = design.students + design.kc.astype(np.int32)
    columns = np.r_[design.student, kc, kc + design.kcs]
    values = np.r_[np.ones(len(design)), np.full(len(kc), scale), scale * design.practice]
    return sparse.csr_matrix((values, (rows.astype(np.int32), columns)))


def main(path, library, solver, scale, tolerance):
    sample = select_sample(skillfit.read_steps(path), "Default")
    x, y = matrix_of(sample.design, float(scale)), sample.correct.astype(float)
    ridge = 1.0 * (np.arange(x.shape[1]) < sample.design.students)
    shared = {"fit_intercept": False, "solver": solver, "max_iter": 9999}
    if library == "glum":
        from glum import GeneralizedLinearRegressor

        x = x.tocsc()
        model = GeneralizedLinearRegressor(
            family="binomial", alpha=1 / len(y), P2=ridge, gradient_tol=float(tolerance), **shared
        )
    else:
        from sklearn.linear_model import LogisticRegression

        model = LogisticRegression(tol=float(tolerance), **shared)
    start = time.perf_counter()
    weights = model.fit(x, y).coef_.ravel()
    seconds, logit = time.perf_counter() - start, x @ weights
    objective = (np.logaddexp(0, logit) - y * logit).sum() + ridge @ weights**2 / 2
    print(json.dumps({"seconds": seconds, "objective": objective}))


if __name__ == "__main__":
    main(*sys.argv[1:])
