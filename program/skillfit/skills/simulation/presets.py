"""The named designs: five tests, and the mixture that the shipped model learns from."""

from dataclasses import replace

from skillfit.skills.simulation.design import Design

Mixture = tuple[tuple[float, Design], ...]
"""Designs, each after its weight. Data sets are shared out in proportion to the weights."""

SIMPLE = Design()
COMPLEX = Design(structures=("complex",), skills=(2, 8))
# An unevenness of 0.577 gives the skills Dirichlet(3) shares of the items.
MESSY = Design(
    structures=("simple", "complex"),
    mechanisms=("booklet",),
    missing=(0.25, 0.5, 0.75),
    unevenness=(0.577,),
    guessing=(0.1, 0.15, 0.2, 0.25),
)
MILD = replace(
    MESSY,
    missing=(0.0, *MESSY.missing),
    unevenness=(0.0, *MESSY.unevenness),
    guessing=(0.0, *MESSY.guessing),
)
SHORT = Design(
    students=(200, 3000),
    items=(10, 60),
    skills=(1, 6),
    structures=("simple", "complex", "mixed"),
    missing=(0.0, 0.0, 0.1, 0.25),
)
TESTS = {"simple": SIMPLE, "complex": COMPLEX, "messy": MESSY, "mild": MILD, "short": SHORT}

_SOME_MISSING = tuple(percent / 100 for percent in range(5, 80, 5))
_MOSTLY_MISSING = (0.8, 0.83, 0.86, 0.88, 0.9, 0.92, 0.95, 0.97)

VARIED = Design(
    students=(100, 20_000),
    items=(5, 2000),
    skills=(1, 24),
    slope_scale=(0.5, 1.6),
    intercept_mean=(-0.7, 1.5),
    intercept_sd=(0.4, 1.7),
    correlation=(0.0, 0.75),
    structures=("simple",) * 4 + ("mixed",) * 3 + ("graded",) * 2 + ("complex", "bifactor"),
    response_models=("2pl",) * 10 + ("dina", "dina", "gdina", "gdina", "dino"),
    mechanisms=("random", "random", "booklet", "booklet", "booklet", "ability", "activity"),
    missing=(0.0,) * 8 + _SOME_MISSING + _MOSTLY_MISSING,
    unevenness=(0.0, 0.0, 0.3, 0.5, 0.8),
    guessing=(0.0,) * 6 + (0.1, 0.2, 0.25),
    irregularity=(0.0, 0.3, 0.7),
)
"""Everything that the simulator can make. A user's design starts from this."""

_MOSTLY_COMPLETE = (0.0,) * 35 + _SOME_MISSING
# Full matrices of the paper's size are easy, so further sets go to sparse ones.
_SPARSE = (0.65, 0.8, 0.85, 0.88, 0.92) + (0.9,) * 7
_SELDOM = (0.0, 0.0, 0.0, 0.2)
_DIAGNOSIS = ("dina", "dina", "gdina", "gdina", "dino")
_CLASSROOM = replace(VARIED, students=(100, 6000), items=(12, 70), missing=_MOSTLY_COMPLETE)

BROAD: Mixture = (
    (1000, SIMPLE),
    (1000, COMPLEX),
    (700, replace(SIMPLE, missing=_SPARSE, irregularity=_SELDOM)),
    (900, replace(COMPLEX, missing=_SPARSE, irregularity=_SELDOM)),
    (
        1500,
        replace(
            MESSY,
            structures=("simple", "simple", "complex", "complex", "mixed"),
            mechanisms=("booklet",) * 5 + ("random",),
            missing=(0.0, 0.25, 0.4, 0.5, 0.6, 0.67, 0.75, 0.75, 0.75, 0.8),
            unevenness=(0.0, 0.3, 0.45, 0.577, 0.7, 0.9),
            guessing=(0.0, 0.1, 0.15, 0.2, 0.25),
            irregularity=_SELDOM,
        ),
    ),
    (1200, replace(SHORT, students=(100, 5000), skills=(1, 8), unevenness=(0.0, 0.0, 0.4))),
    (600, replace(_CLASSROOM, students=(100, 20_000), items=(5, 15))),
    (2400, replace(_CLASSROOM, skills=(1, 8))),
    (600, replace(_CLASSROOM, skills=(1, 2))),
    (
        1400,
        replace(
            _CLASSROOM,
            students=(300, 8000),
            skills=(1, 8),
            correlation=(0.0, 0.85),
            structures=("simple", "mixed", "mixed"),
            response_models=_DIAGNOSIS,
        ),
    ),
    (250, replace(_CLASSROOM, students=(3000, 20_000), skills=(1, 12))),
    (500, replace(_CLASSROOM, items=(30, 100))),
    (500, replace(VARIED, students=(30, 120), items=(10, 600), skills=(1, 12))),
    (1300, replace(VARIED, students=(100, 2500), items=(50, 400))),
    (200, replace(VARIED, students=(100, 5000), items=(50, 800), skills=(1, 2))),
    (250, replace(VARIED, students=(300, 900), items=(300, 900))),
    (150, replace(VARIED, students=(2000, 12_000), items=(50, 250))),
    (125, replace(VARIED, students=(100, 1500), items=(400, 2000))),
    (25, replace(VARIED, students=(1500, 20_000), items=(250, 2000))),
    (1400, MESSY),
    (400, replace(SIMPLE, missing=(0.9,))),
    (1100, replace(COMPLEX, missing=(0.9,))),
    (1000, replace(VARIED, students=(20, 100), items=(10, 800), skills=(1, 8))),
    # Most short tests are built to measure one thing. Without these, steep slopes pass for two.
    (
        1500,
        replace(
            _CLASSROOM,
            students=(100, 2000),
            items=(5, 60),
            skills=(1, 1),
            slope_scale=(0.7, 1.8),
            response_models=("2pl",),
        ),
    ),
)
"""The shipped model's training: the weights are its numbers of sets."""

PRESETS: dict[str, Mixture] = {"broad": BROAD, "varied": ((1.0, VARIED),)} | {
    name: ((1.0, design),) for name, design in TESTS.items()
}
