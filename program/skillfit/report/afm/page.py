"""The page of `skillfit afm`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from skillfit.report.afm.findings import describe_data, findings_of, warnings_of
from skillfit.report.afm.results import fit_overview, kcs_by_need
from skillfit.report.page import write_page
from skillfit.study.analysis import Analysis
from skillfit.study.estimates import FLAGS

_MOST_CURVES_ON_PAGE = 300


def write_report(
    path: Path, analysis: Analysis, pictures: list[Any], record: Mapping[str, Any]
) -> None:
    order = kcs_by_need(analysis)
    kc_tables = {m: _kc_overview(analysis.kc_table(m)).iloc[order] for m in analysis.models}
    raised = pd.concat(estimates.flags for estimates in analysis.estimates.values()).any()
    write_page(
        path,
        "afm.html",
        analysis=analysis,
        data=describe_data(analysis),
        findings=findings_of(analysis),
        warnings=warnings_of(analysis),
        overview=fit_overview(analysis),
        categories=analysis.tables["kc_categories"].iloc[order],
        kc_tables=kc_tables,
        flags={flag: meaning for flag, meaning in FLAGS.items() if raised[flag]},
        pictures=pictures[: _MOST_CURVES_ON_PAGE + 1],
        record=record,
    )


def _kc_overview(kcs: pd.DataFrame) -> pd.DataFrame:
    """Narrow enough for a page, with each interval in one cell."""
    table = {"kc": kcs["kc"]}
    estimates = {"intercept": "intercept", "slope": "slope", "slip": "slip_probability"}
    for name, column in estimates.items():
        if not np.isnan(kcs[column]).all():
            ends = zip(kcs[f"{name}_low"], kcs[f"{name}_high"], strict=True)
            intervals = ["" if np.isnan(low) else f"{low:.3f} to {high:.3f}" for low, high in ends]
            table |= {name: kcs[column], f"{name}_interval": intervals}
    needed = zip(kcs["opportunities_to_mastery"], kcs["mastery"], strict=True)
    mastery = [
        state.split(":")[0] if np.isnan(count) else f"{count:.0f}" for count, state in needed
    ]
    return pd.DataFrame(table).assign(
        steps=kcs["observations"], to_mastery=mastery, flag=kcs["flag"]
    )
