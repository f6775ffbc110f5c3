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

_MOSTLY_COMPLETE = (0.0,) * 40 + _SOME_MISSING
_DIAGNOSIS = ("dina", "dina", "gdina", "gdina", "dino")

REALISTIC = Design(
    students=(120, 6000),
    items=(10, 70),
    skills=(2, 8),
    slope_scale=(0.6, 1.7),
    intercept_mean=(-0.9, 1.3),
    intercept_sd=(0.3, 1.5),
    correlation=(0.0, 0.8),
    structures=("simple",) * 6 + ("mixed", "graded"),
    mechanisms=("random", "random", "booklet", "booklet", "booklet", "ability", "activity"),
    missing=_MOSTLY_COMPLETE,
    unevenness=(0.0, 0.0, 0.3, 0.5, 0.8),
    guessing=(0.0,) * 6 + (0.1, 0.2, 0.25),
    irregularity=(1.0,),
)
"""Tests with all that real answers have besides skills."""

VARIED = replace(
    REALISTIC,
    students=(100, 20_000),
    items=(5, 2000),
    skills=(1, 24),
    structures=REALISTIC.structures * 3 + ("mixed", "complex", "bifactor", "testlet"),
    response_models=("2pl",) * 35 + _DIAGNOSIS,
    missing=(0.0,) * 8 + _SOME_MISSING + _MOSTLY_MISSING,
    irregularity=(0.0, 1.0, 1.0, 1.0, 1.0),
)
"""Everything that the simulator can make. A user's design starts from this."""

_ONE_SKILL = replace(REALISTIC, skills=(1, 1), slope_scale=(0.6, 2.2))
_TIDY = replace(REALISTIC, skills=(1, 8), correlation=(0.0, 0.65), irregularity=(0.0,))
_MASTERY = replace(
    REALISTIC,
    students=(300, 6000),
    items=(12, 50),
    skills=(1, 8),
    correlation=(0.0, 0.85),
    structures=("simple", "mixed", "mixed"),
    response_models=_DIAGNOSIS,
    irregularity=(0.0, 0.0, 0.3),
)
_LONG = replace(REALISTIC, students=(200, 2500), items=(60, 300), skills=(1, 10))
_MANY_SKILLS = replace(_LONG, skills=(9, 24), correlation=(0.0, 0.5), irregularity=(0.0, 1.0))
_BOOKLETS = replace(
    REALISTIC,
    students=(1500, 6000),
    items=(50, 250),
    skills=(1, 5),
    mechanisms=("booklet",),
    missing=(0.5, 0.6, 0.7, 0.75, 0.8, 0.86),
)
_LOGS = replace(
    _LONG,
    students=(100, 1500),
    items=(150, 1200),
    mechanisms=("activity", "activity", "ability", "booklet", "random"),
    missing=(0.5, 0.6, 0.7, *_MOSTLY_MISSING),
)
_CLASS = replace(_TIDY, students=(20, 120), items=(10, 600), irregularity=(0.0, 1.0))
_PASSAGES = replace(
    _TIDY, students=(300, 16_000), items=(12, 60), skills=(1, 1), structures=("testlet",)
)
# Full matrices of the paper's size are easy, so further sets go to sparse ones.
_SPARSE = (0.85, 0.9, 0.9, 0.9, 0.9, 0.9)

BROAD: Mixture = (
    (250, SIMPLE),
    (450, COMPLEX),
    (1200, replace(SIMPLE, missing=_SPARSE)),
    (1400, replace(COMPLEX, missing=_SPARSE)),
    (600, MILD),
    (1900, replace(MESSY, missing=(0.5, 0.75, 0.75, 0.75))),
    (3900, SHORT),
    (700, replace(_TIDY, missing=(0.0, *_SOME_MISSING))),
    (700, _MASTERY),
    (2200, _ONE_SKILL),
    (300, replace(_ONE_SKILL, slope_scale=(1.6, 3.0), guessing=(0.0,))),
    (2250, REALISTIC),
    (750, replace(REALISTIC, items=(25, 160), skills=(2, 6), correlation=(0.5, 0.8))),
    (400, replace(REALISTIC, students=(100, 20_000), items=(5, 14), skills=(1, 4))),
    (100, replace(_ONE_SKILL, students=(6000, 20_000), items=(12, 50))),
    (100, replace(REALISTIC, students=(6000, 20_000), items=(12, 50))),
    (1100, _LONG),
    (250, replace(_LONG, skills=(1, 1))),
    (150, replace(_MANY_SKILLS, structures=("simple",))),
    (250, _BOOKLETS),
    (200, replace(_BOOKLETS, skills=(1, 1))),
    (250, _LOGS),
    (75, replace(_LOGS, skills=(1, 1))),
    (25, replace(_LOGS, students=(300, 3000), items=(1200, 2000))),
    (500, _CLASS),
    (450, _PASSAGES),
    (250, replace(_PASSAGES, items=(24, 90), skills=(2, 4))),
)
"""The shipped model's training: the weights are its numbers of sets."""

# Most tests are built to measure one thing. A model that seldom sees one skill counts too many.
_MOSTLY_VARIED: Mixture = ((0.6, VARIED), (0.4, replace(VARIED, skills=(1, 1))))

PRESETS: dict[str, Mixture] = {"broad": BROAD, "varied": _MOSTLY_VARIED} | {
    name: ((1.0, design),) for name, design in TESTS.items()
}
