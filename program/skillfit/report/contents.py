"""What each job writes, as glob patterns, so that a clash is found before the work starts."""

from dataclasses import dataclass

from skillfit.settings import TABLE_SUFFIXES, Presentation

_NUMBERED = "[0-9][0-9][0-9]*"


@dataclass(frozen=True)
class Contents:
    """`main_tables` and `figures` have no suffix, since the user chooses their formats."""

    main_tables: str
    others: str
    figures: str = ""

    def files(self, presentation: Presentation) -> list[str]:
        plot_formats = presentation.plot_formats if presentation.plots else ()
        suffixes = [".csv", *(TABLE_SUFFIXES[style] for style in presentation.table_formats)]
        return [
            "run.json",
            *self.others.split(),
            *(table + suffix for table in self.main_tables.split() for suffix in suffixes),
            *(f"{figure}.{kind}" for figure in self.figures.split() for kind in plot_formats),
        ]


_ACCURACY = "report.html accuracy_by_factor.csv answers.csv"
CONTENTS = {
    "afm": Contents(
        "model_fit cv_rmse cv_baselines kc_parameters student_parameters kc_categories items "
        "fixed_effects variance_components groups",
        "report.html cv_folds.csv learning_curves.csv predictions.csv student_step.txt "
        "cv_predictions.csv group_curves.csv afm.json afm_s.json mixed.json iafm.json pfa.json",
        f"learning_curves/all_kcs learning_curves/groups learning_curves/{_NUMBERED}",
    ),
    "compare": Contents(
        "model_fit cv_rmse ranking paired_differences slipping coverage set_aside paper_tests "
        "paper_parameters",
        "report.html cv_folds.csv",
        f"figures/slip_rates figures/{_NUMBERED}",
    ),
    "search": Contents(
        "moves held_out model_fit",
        "report.html move_items.csv move_curves.csv kc_table.txt datashop_import.txt "
        "student_step.txt",
        f"figures/{_NUMBERED}",
    ),
    "predict": Contents("", "predictions.csv new_students.csv student_step.txt"),
    "count": Contents(
        "skill_count item_skills",
        "report.html skill_probabilities.csv skill_correlations.csv eigenvalues.csv features.csv "
        "skills.csv dependent_items.csv kc_model_check.csv "
        "set_aside.csv student_step.txt",
        "figures/probabilities figures/scree figures/loadings",
    ),
    "train": Contents("accuracy", f"{_ACCURACY} skill_model.json", "figures/accuracy_*"),
    "evaluate": Contents("accuracy", _ACCURACY, "figures/accuracy_*"),
}
