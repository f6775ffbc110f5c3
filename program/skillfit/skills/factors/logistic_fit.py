"""A multidimensional 2PL that grows one skill at a time, fitted to the observed cells only."""

import numpy as np

from skillfit.skills.factors.spectrum import Components, Whitened, first_component, whiten

LOGISTIC_SCALE = 1.702
"""s(1.702 x) is within 0.01 of the normal distribution function."""

_INTERCEPT_VARIANCE = 4.0
_LONGEST_STEP = 1.5


class LogisticFit:
    """logit P(correct) = scores @ slopes.T, by mean-field variational Bayes.

    Column 0 of `scores` is 1, so column 0 of `slopes` holds the intercepts. Scores have a
    standard normal prior, and each column of slopes a normal prior estimated from the data.
    `residuals` (y - p) and `weights` (p (1 - p)) are current, and zero in missing cells.
    """

    def __init__(self, values: np.ndarray) -> None:
        correct, seen = (values == 1).astype(np.float32), (~np.isnan(values)).astype(np.float32)
        self.correct, self.seen = correct, seen
        share = (correct.sum(axis=0) + 0.5) / (seen.sum(axis=0) + 1)
        self.scores = np.ones((len(seen), 1), dtype=np.float32)
        self.slopes = np.log(share / (1 - share))[:, None]
        self._score_variance = np.zeros_like(self.scores)
        self._slope_variance = np.zeros_like(self.slopes)
        self.residuals, self.weights, self._scratch = np.empty((3, *seen.shape), dtype=np.float32)
        self._predict()

    def add_general_skill(self) -> None:
        """Start the first skill from the students' total scores."""
        total = self.residuals.sum(axis=1) / (self.weights.sum(axis=1) + 1)
        self._append(total / max(float(total.std()), 0.3), np.full(len(self.slopes), 0.8))

    def add_skill(self, whitened: Whitened, component: Components) -> None:
        """Start another skill from the leading component of the whitened residuals."""
        score = component.students[:, 0] * whitened.row_scale
        slope = component.items[:, 0] * whitened.column_scale
        score = np.clip(score / (np.sqrt(np.mean(score**2)) + 1e-9), -3, 3)
        # The Newton step along this direction, shortened since part of the component is noise.
        step = (score @ self.residuals @ slope) / (score**2 @ self.weights @ slope**2 + 1e-9)
        self._append(0.9 * score, np.clip(0.75 * step * slope, -2, 2))

    def refine(self, sweeps: int) -> None:
        """Update all scores and then all slopes, `sweeps` times."""
        for _ in range(sweeps):
            self._update_scores()
            self._update_slopes()

    def lower_bound(self) -> float:
        """The variational lower bound on the log marginal likelihood, to second order."""
        chance = np.abs(self.residuals, out=self._scratch)
        np.subtract(np.float32(1 + 1e-6), chance, out=chance)
        log_likelihood = np.log(chance, out=chance).sum(axis=1).sum(dtype=float)
        log_likelihood -= 1e-6 * chance.size
        blur = (self.weights @ (self.slopes**2 + self._slope_variance)) * self._score_variance
        blur += (self.weights @ self._slope_variance) * self.scores**2
        mean, variance = self._slope_prior()
        return float(
            log_likelihood
            - blur.sum(dtype=float) / 2
            - _divergence(self.scores[:, 1:], self._score_variance[:, 1:])
            - _divergence((self.slopes - mean) / np.sqrt(variance), self._slope_variance / variance)
        )

    def principal_axes(self) -> Components:
        """The components of the fitted logits, less their intercepts."""
        students, student_factor = np.linalg.qr(self.scores[:, 1:] - self.scores[:, 1:].mean(0))
        items, item_factor = np.linalg.qr(self.slopes[:, 1:])
        left, singular, right = np.linalg.svd(student_factor @ item_factor.T, full_matrices=False)
        return Components(singular**2, students @ left, items @ right.T)

    def standardized_slopes(self) -> np.ndarray:
        """Items x skills: the slopes on skills that are uncorrelated and have unit variance."""
        scores = self.scores[:, 1:] - self.scores[:, 1:].mean(axis=0)
        uncertainty = np.diag(self._score_variance[:, 1:].mean(axis=0, dtype=float))
        return self.slopes[:, 1:] @ np.linalg.cholesky(
            scores.T @ scores / len(scores) + uncertainty
        )

    def loadings(self) -> np.ndarray:
        """The standardised slopes as correlations with the items' latent responses."""
        slopes = self.standardized_slopes()
        return slopes / np.sqrt(LOGISTIC_SCALE**2 + np.sum(slopes**2, axis=1, keepdims=True))

    def _append(self, score: np.ndarray, slope: np.ndarray) -> None:
        self.scores = np.column_stack([self.scores, score]).astype(np.float32)
        self.slopes = np.column_stack([self.slopes, slope]).astype(np.float32)
        self._score_variance = np.column_stack([self._score_variance, 0 * self.scores[:, 0]])
        self._slope_variance = np.column_stack([self._slope_variance, 0 * self.slopes[:, 0]])
        self._predict()

    def _predict(self) -> None:
        chance = np.matmul(self.scores, -self.slopes.T, out=self._scratch)
        with np.errstate(over="ignore"):
            np.exp(chance, out=chance)
        chance += 1
        np.divide(self.seen, chance, out=chance)
        np.subtract(self.correct, chance, out=self.residuals)
        np.subtract(1, chance, out=self.weights)
        self.weights *= chance

    def _slope_prior(self) -> tuple[np.ndarray, np.ndarray]:
        mean = self.slopes.mean(axis=0)
        variance = self.slopes.var(axis=0) + self._slope_variance.mean(axis=0) + 0.01
        variance[0] = _INTERCEPT_VARIANCE
        return mean, variance

    def _update_scores(self) -> None:
        slopes, scores = self.slopes[:, 1:], self.scores[:, 1:]
        both = self.weights @ np.hstack([slopes**2, self._slope_variance[:, 1:]])
        information, penalty = both[:, : slopes.shape[1]], 1 + both[:, slopes.shape[1] :]
        gradient = self.residuals @ slopes - penalty * scores
        self._score_variance[:, 1:] = variance = 1 / (information + penalty)
        direction = gradient * variance
        change = np.matmul(direction, slopes.T, out=self._scratch)
        change *= change
        curvature = np.vecdot(change, self.weights)
        scores += _step(gradient, direction, curvature, penalty)
        # Only products are fitted, so the scale can move at once to where the prior wants it.
        scale = np.sqrt(np.mean(scores**2 + variance, axis=0))
        scores /= scale
        self._score_variance[:, 1:] /= scale**2
        slopes *= scale
        self._predict()

    def _update_slopes(self) -> None:
        mean, prior_variance = self._slope_prior()
        both = self.weights.T @ np.hstack([self.scores**2, self._score_variance])
        information, blur = np.hsplit(both, 2)
        penalty = blur + 1 / prior_variance
        gradient = self.residuals.T @ self.scores - penalty * self.slopes + mean / prior_variance
        self._slope_variance = 1 / (information + penalty)
        direction = gradient * self._slope_variance
        change = np.matmul(self.scores, direction.T, out=self._scratch)
        change *= change
        curvature = np.einsum("ij,ij->j", change, self.weights)
        self.slopes += _step(gradient, direction, curvature, penalty)
        self._predict()


def fit_skills(values: np.ndarray, skills: int) -> LogisticFit:
    """A fit with this many skills, refined until it has nearly settled."""
    fit = LogisticFit(values)
    fit.add_general_skill()
    for _ in range(skills - 1):
        fit.refine(3)
        whitened = whiten(fit.residuals)
        fit.add_skill(whitened, first_component(whitened.matrix))
    fit.refine(8)
    return fit


def _step(
    gradient: np.ndarray, direction: np.ndarray, curvature: np.ndarray, penalty: np.ndarray
) -> np.ndarray:
    """Each row's Newton step along its own direction, which needs no matrix inverse."""
    length = np.vecdot(gradient, direction) / (
        curvature + np.vecdot(penalty * direction, direction) + 1e-12
    )
    return np.clip(length[:, None] * direction, -_LONGEST_STEP, _LONGEST_STEP)


def _divergence(mean: np.ndarray, variance: np.ndarray) -> float:
    """Kullback-Leibler divergence of independent normals from the standard normal."""
    return float(np.sum(mean**2 + variance - 1 - np.log(variance + 1e-12), dtype=float) / 2)
