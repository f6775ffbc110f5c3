"""A comparison in plain sentences, for the report and the terminal."""

from skillfit.read.header import listing
from skillfit.report.afm.findings import describe_skipped, describe_unconverged
from skillfit.report.afm.mixed_findings import PFA_CAVEAT
from skillfit.settings import MIXED_MODELS, PFA
from skillfit.study.comparison import FileComparison
from skillfit.study.ranking import BEST, NOT_TESTED, TIED, WORSE, Ranking
from skillfit.study.sample import BASELINE
from skillfit.text import counted

_FLATTERY = (
    "A KC model that was made from these outcomes, by a search or from items' error rates, is "
    "flattered by every kind of fold. Only other students' data can test it."
)
_NAMES_SHOWN = 6


def findings_of(file: FileComparison) -> list[str]:
    ranking, coverage = file.ranking, file.coverage
    lines = [*_the_best(ranking), *_the_rest(file), *_the_seed(ranking)]
    lines += [
        f'Under {model}, the best is "{leader.fitted.kc_model}".'
        for model, leader in ranking.leaders.items()
        if ranking.best_kc_model != leader.fitted.kc_model
    ]
    if tested := file.slipping["matters"].tolist():
        kc_models = counted(len(tested), "KC model")
        lines.append(f"There is evidence of slipping under {sum(tested)} of {kc_models}.")
    mixed = [model in MIXED_MODELS for model in ranking.leaders]
    if any(mixed) and not all(mixed):
        lines.append("The mixed models' AIC and BIC cannot be set against AFM's; their RMSEs can.")
    if PFA in ranking.leaders:
        lines.append(PFA_CAVEAT)
    lost = f"; {counted(coverage.lost, 'step')} had to go to make them common" * bool(coverage.lost)
    return [
        *lines,
        _FLATTERY,
        f"The comparison has {counted(len(coverage.compared), 'KC model')} on "
        f"{coverage.rows.sum():,} of {counted(len(file.steps), 'step')}{lost}.",
    ]


def _the_best(ranking: Ranking) -> list[str]:
    best, table = ranking.candidates[0].fitted, ranking.table
    criterion = f"{ranking.cv_type} cross-validation" if ranking.cv_type else "BIC"
    if best.kc_model == BASELINE:
        return [
            f"By {criterion}, no KC model beats the baseline, which has students but no KCs. "
            f'The nearest is "{ranking.best_kc_model}".'
        ]
    lines = [f'By {criterion}, the best is "{best.kc_model}" with {best.name}.']
    if len(twins := table["kc_model"][table["same_as"] == best.kc_model].unique()):
        lines.append(f"It has the same KCs and opportunities as {listing(twins, _NAMES_SHOWN)}.")
    return lines


def _the_rest(file: FileComparison) -> list[str]:
    """Which others the data set apart from the best."""
    ranking, best = file.ranking, file.ranking.candidates[0].fitted
    table = ranking.table
    if (table["versus_best"] == NOT_TESTED).any():
        why = "there is only one student" if ranking.cv_type else "no folds were run"
        return [f"The differences were not tested, because {why}."]
    others = table[~table["kc_model"].isin(table["kc_model"][table["versus_best"] == BEST])]
    tied = others["kc_model"][others["versus_best"] == TIED].unique().tolist()
    lines = []
    if close := [name for name in tied if name != BASELINE]:
        first = "The baseline" if best.kc_model == BASELINE else "It"
        lines.append(
            f"{first} is tied with {listing(close, _NAMES_SHOWN)}: other students might change "
            "their order."
        )
    elif best.kc_model != BASELINE and (others["kc_model"] != BASELINE).any():
        lines.append("Every other KC model is clearly worse.")
    gaps = file.differences_to_best
    deciding = (gaps["kc_model"] == BASELINE) & (gaps["cv_type"] == ranking.cv_type)
    for gap in gaps[deciding].to_dict("records"):
        rmse = table.set_index("kc_model")[ranking.criterion]
        verdict = "does not clearly beat" if BASELINE in tied else "clearly beats"
        lines.append(
            f"It {verdict} the baseline, which has students but no KCs: its RMSE is "
            f"{rmse.iloc[0]:.4f} against {rmse[BASELINE]:.4f}, and it is the lower for "
            f"{gap['students'] - gap['students_better']:,} of {gap['students']:,} students."
        )
    return lines


def _the_seed(ranking: Ranking) -> list[str]:
    best, repeats = ranking.candidates[0], ranking.table["repeats"]
    rivals = [
        rival.fitted.kc_model
        for rival, leader in ranking.open_pairs
        if best.key == leader.key
        and rival.original not in (best.original, BASELINE)
        and ranking.verdict(rival) != WORSE
    ]
    if rivals:
        return [
            f"After {counted(repeats.iloc[0], 'repeat')} of the folds, another seed might still "
            f"put {listing(dict.fromkeys(rivals), _NAMES_SHOWN)} first."
        ]
    if repeats.nunique() > 1:
        return [f"The closest contenders' folds were repeated, up to {repeats.max()} times."]
    return []


def warnings_of(file: FileComparison) -> list[str]:
    lines = [*describe_unconverged(file.tables), *describe_skipped(file.ranking.skipped)]
    if sparse := file.coverage.sparse:
        lines.append(
            f"Set aside, because they would shrink the common steps too far: {listing(sparse)}. "
            "Each is compared on its own steps, and a minimum coverage of 0 brings them in."
        )
    if empty := file.coverage.empty:
        lines.append(f"Left out, because they have no usable step: {listing(empty)}.")
    return lines
