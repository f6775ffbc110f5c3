"""Models, each declared as a few terms.

P(correct) is a product of logistic factors: one for knowing and, where a model slips, one for
not slipping. A factor's logit sums its terms, and a term is a weight for each level of its
grouping, times a covariate. A step with several KCs sums their weights.
"""

from dataclasses import dataclass
from math import inf

from skillfit.arrays import Floats
from skillfit.settings import AFM, AFM_S, IAFM, MIXED, MIXED_MODELS, PFA

# In the order in which the solver eliminates them. OVERALL has one level, which all steps share.
STUDENT, ITEM, KC, OVERALL = GROUPINGS = ("student", "item", "kc", "overall")
KNOWING, NOT_SLIPPING = 0, 1
# Covariates: a tag's earlier opportunities, and the correct and wrong ones; a step's KCs.
PRACTICE, SUCCESSES, FAILURES, KC_COUNT = "practice", "successes", "failures", "kc_count"
# In the place of a penalty: the weights are random, with a variance that the fit estimates.
RANDOM = None

INTERCEPT_LIMIT, SLOPE_LIMIT = 10.0, 5.0
# s(40) is exactly 1 in double precision, so this tau_0 turns AFM+S into AFM.
NO_SLIP = 40.0
# A slip in ten thousand, at which tau_0 still has a standard error.
ADJUSTED_NO_SLIP = 9.2

Weights = dict[str, Floats]
"""For each term's name, a weight for each level of its grouping."""


@dataclass(frozen=True)
class Term:
    """The objective gains `penalty` * sum(weight^2) / 2. No `covariate` means the constant 1.

    `centre` names the OVERALL term around which these weights vary.
    """

    name: str
    grouping: str
    covariate: str | None = None
    penalty: float | None = 0.0
    limits: tuple[float, float] = (-inf, inf)
    factor: int = KNOWING
    centre: str | None = None

    def total(self, weights: Weights) -> Floats:
        """This term's weights, with its centre added."""
        return weights[self.name] + (weights[self.centre] if self.centre else 0)


Terms = tuple[Term, ...]

AFM_TERMS = (
    Term("student", STUDENT, penalty=1),
    Term("intercept", KC, limits=(-INTERCEPT_LIMIT, INTERCEPT_LIMIT)),
    Term("slope", KC, PRACTICE, limits=(0, SLOPE_LIMIT)),
)
AFM_S_TERMS = (
    *AFM_TERMS,
    Term("tau", KC, penalty=1, factor=NOT_SLIPPING, centre="tau_0"),
    Term("tau_0", OVERALL, limits=(-NO_SLIP, NO_SLIP), factor=NOT_SLIPPING),
)

ITEM_TERM = Term("item", ITEM, penalty=RANDOM)


def _by_kc(name: str, covariate: str | None = None) -> Terms:
    """A fixed effect, and each KC's random departure from it.

    The slight penalty keeps a fixed effect finite where the data say nothing of it.
    """
    fixed = Term(f"fixed_{name}", OVERALL, covariate, penalty=1e-6)
    return fixed, Term(name, KC, covariate, RANDOM, centre=fixed.name)


_INTERCEPTS = (Term("student", STUDENT, penalty=RANDOM), *_by_kc("intercept"))
MIXED_TERMS = (*_INTERCEPTS, *_by_kc("slope", PRACTICE))
IAFM_TERMS = (*MIXED_TERMS, Term("student_slope", STUDENT, PRACTICE, RANDOM))
PFA_TERMS = (*_INTERCEPTS, *_by_kc("success_slope", SUCCESSES), *_by_kc("failure_slope", FAILURES))


def adjusted_terms(items: bool, single_kc: bool, slips: bool) -> Terms:
    """AFM or AFM+S with every level's weights random. As in AFM, each KC brings an intercept.

    The OVERALL weights get a wide prior, which keeps them finite when all answers are alike.
    """
    terms = [
        Term("student", STUDENT, penalty=RANDOM),
        Term("fixed_intercept", OVERALL, None if single_kc else KC_COUNT, penalty=5.0**-2),
        Term("intercept", KC, penalty=RANDOM, centre="fixed_intercept"),
        Term("fixed_slope", OVERALL, PRACTICE, penalty=1.0),
        Term("slope", KC, PRACTICE, RANDOM, centre="fixed_slope"),
    ]
    slipping = [
        Term("tau_0", OVERALL, limits=(-NO_SLIP, ADJUSTED_NO_SLIP), factor=NOT_SLIPPING),
        Term("tau", KC, penalty=RANDOM, factor=NOT_SLIPPING, centre="tau_0"),
    ]
    return (*terms, *[ITEM_TERM] * items, *slipping * slips)


_TERMS = {
    AFM: AFM_TERMS,
    AFM_S: AFM_S_TERMS,
    MIXED: MIXED_TERMS,
    IAFM: IAFM_TERMS,
    PFA: PFA_TERMS,
}


def terms_of(model: str, item_effects: bool) -> Terms:
    return (*_TERMS[model], *[ITEM_TERM] * (item_effects and model in MIXED_MODELS))
