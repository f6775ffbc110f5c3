"""Links in sentences, and the layout of tables."""

from urllib.parse import unquote

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st
from lxml import html

from skillfit.read.header import listing
from skillfit.report.links import item_names, linked, links_to
from skillfit.report.page_data import lay_out


def links_in(sentence, names):
    shown = html.fromstring(f"<p>{linked(sentence, links_to('kc', names))}</p>")
    assert shown.text_content() == sentence
    return [unquote(href).removeprefix("#kc=") for href in shown.xpath("//a/@href")]


@given(st.lists(st.text("ab\"'<>&#%` ", min_size=1, max_size=8), min_size=1, max_size=5))
def test_any_name_is_linked_and_stays_text(names):
    assert links_in(f"Look at {listing(names)}.", names) == names


def test_a_shortened_name_leads_to_its_kc_or_else_to_a_search():
    names = ["a" * 70, "b" * 70 + "1", "b" * 70 + "2"]
    assert links_in(f'"Other", {listing(names[:2])}', names) == [names[0], "b" * 57]


def test_commands_and_options_become_code():
    shown = linked('Run `a <b>` with --item-effects on "`c`".', {})
    assert shown == 'Run <code>a &lt;b&gt;</code> with <code>--item-effects</code> on "`c`".'


def test_items_are_named_by_their_hierarchy_only_where_it_tells_them_apart():
    rows = [("u1", "p", "s"), ("u2", "p", "s"), ("u1", "q", "s"), ("u1", "q", "s"), ("", "", "7")]
    items = pd.DataFrame(rows, columns=["problem_hierarchy", "problem", "step"])
    assert item_names(items).tolist() == ["u1 / p / s", "u2 / p / s", "q / s", "q / s", "7"]


def test_numbers_read_plainly_and_an_interval_takes_its_estimates_digits():
    table = pd.DataFrame(
        {
            "slope": [0.4199, -2.1e-05],
            "slope_low": [0.4199, np.nan],
            "slope_high": [2.86, np.nan],
            "error_rate": [0.125, 1],
            "p_value": [1e-9, 0.0213],
            "observations": [1234, 1],
        }
    )
    assert [list(row.values()) for row in lay_out(table, 9, {}).rows] == [
        ["0.4199", "0.4199 to 2.8600", "12.5%", "< 0.0001", "1,234"],
        ["0.0000", "", "100.0%", "0.0213", "1"],
    ]
