"""What the solver minimises: the objective on some data, inside some limits."""

from dataclasses import dataclass

from skillfit.afm.blocks import Blocks
from skillfit.afm.likelihood import Expansion, Hessian, expand, objective
from skillfit.afm.parameters import Parameters
from skillfit.arrays import Floats


@dataclass(frozen=True, eq=False)
class Problem:
    """`limits` are the lower and upper limit of each weight."""

    data: Blocks
    limits: tuple[Floats, Floats]

    def value(self, parameters: Parameters) -> float:
        return objective(self.data, parameters)

    def expand(self, parameters: Parameters) -> Expansion:
        return expand(self.data, parameters)


@dataclass(frozen=True, eq=False)
class AveragedProblem(Problem):
    """The objective averaged over theta + spread and theta - spread.

    That is two-point Gauss-Hermite quadrature over students whose errors are `spread`.
    """

    spread: Floats

    def _points(self, parameters: Parameters) -> list[Parameters]:
        return [Parameters(parameters.theta + s * self.spread, parameters.weights) for s in (1, -1)]

    def value(self, parameters: Parameters) -> float:
        return sum(objective(self.data, point) for point in self._points(parameters)) / 2

    def expand(self, parameters: Parameters) -> Expansion:
        up, down = (expand(self.data, point) for point in self._points(parameters))
        gradient = Parameters(*_means(up.gradient, down.gradient))
        return Expansion(
            (up.value + down.value) / 2, gradient, Hessian(*_means(up.hessian, down.hessian))
        )


def _means(one: object, other: object) -> list[Floats]:
    return [(a + b) / 2 for a, b in zip(vars(one).values(), vars(other).values(), strict=True)]
