"""How often the KC search finds what is there, and claims what is not. See docs/search.md."""

import argparse
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

import skillfit

sys.path.append(str(Path(__file__).parent.parent / "search"))
from search_examples import DECOYS, Course, recovery

COURSES = {
    "plain": Course(),
    "slopes from 0.05 to 0.4": Course(slopes=(0.05, 0.4)),
    "6 items a KC": Course(items=6),
    "slips, repeats and unequal students": Course(
        slip=0.1, passes=2, done=0.6, memory=0.5, talent_sd=0.5, pace_sd=0.3
    ),
    "mastery, in nearly fixed order": Course(shuffle=4, mastery=4, talent_sd=0.5),
}


def one_run(course, seed):
    def search(steps, kc_model, factors=()):
        return skillfit.search(steps, kc_model=kc_model, factors=factors, cv="none", jobs=1)

    def on_transfer(found):
        return found.moves.query("evidence == 'transfer'")

    steps, factors = skillfit.read_steps(course.steps(seed)), [*DECOYS, "hidden"]
    many = replace(course, students=1000).steps(seed)
    return (
        "hidden" in on_transfer(search(steps, "Lumped", factors)).by.tolist(),
        recovery(many, search(many, "Lumped")) >= 0.9,
        "k0a + k0b" in on_transfer(search(steps, "Halved")).kc.tolist(),
        len(on_transfer(search(steps, "True", factors))) > 0,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100)
    runs = parser.parse_args().runs
    print(f"{'course':38}{'by factor':>11}{'by data':>11}{'merged':>11}{'false':>11}")
    for name, course in COURSES.items():
        shares = np.mean([one_run(course, 1000 + seed) for seed in range(runs)], axis=0)
        print(f"{name:38}" + "".join(f"{share:11.0%}" for share in shares), flush=True)


if __name__ == "__main__":
    main()
