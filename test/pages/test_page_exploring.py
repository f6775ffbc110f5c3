"""Links, the grid of KCs and the tables, as a reader uses them."""

import re
from urllib.parse import quote

import numpy as np
import pandas as pd
import pytest
from page_examples import HOSTILE, JOBS, column_of, course, drawn, table_of
from playwright.sync_api import expect

from examples import STUDENT, read_csv


def kcs_of(results):
    return read_csv(results("afm") / "kc_categories.csv").assign(
        kc=lambda table: table.kc.str.replace("^'=", "=", regex=True)
    )


def cards(page):
    return page.locator(".card b").all_text_contents()


def test_each_kc_in_the_findings_leads_to_its_view_and_back(visit, results):
    page = visit("afm")
    said = page.locator(".findings").text_content()
    links = page.locator(".findings a[href^='#kc=']")
    assert {kc for kc in kcs_of(results).kc if f'"{kc}"' in said} <= set(links.all_text_contents())
    assert links.count() > 1
    for link in links.all()[:4]:
        name = link.text_content().removesuffix("...")
        link.click()
        expect(page.locator("#kc-view h1")).to_contain_text(name)
        expect(page.locator("main")).to_be_hidden()
        page.go_back()
        expect(link).to_be_focused()


def test_the_grid_searches_filters_sorts_and_shows_every_kc(visit, results):
    page, kcs = visit("afm"), kcs_of(results)
    assert len(cards(page)) == 24
    page.get_by_label("Show all").check()
    assert sorted(cards(page)) == sorted(kcs.kc)
    page.get_by_label("Find a KC").fill("KC1")
    page.get_by_label("Order").select_option("name")
    assert cards(page) == [f"kc{number}" for number in range(10, 20)]
    page.get_by_label("DataShop's category").select_option("good")
    good = sorted(kcs.kc[(kcs.category == "good") & kcs.kc.str.match("kc1")])
    assert cards(page) == good != []
    page.get_by_label("Find a KC").fill("nothing like it")
    expect(page.locator("#card-count")).to_have_text("No KC matches.")


def test_the_address_remembers_the_view_and_keys_reach_it(visit):
    page = visit("afm")
    page.get_by_label("Find a KC").press_sequentially("kc2")
    page.get_by_label("Order").select_option("name")
    page.locator("#overall").locator("..").get_by_label("Measure").select_option("hints")
    page.locator(".card").first.focus()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("#kc-view h1")).to_be_focused()
    page.get_by_role("link", name="Next").press("Enter")
    expect(page.locator("#kc-view h1")).to_have_text("kc22")
    again = visit("afm", page.url[page.url.index("#") :])
    expect(again.locator("#kc-view h1")).to_have_text("kc22")
    expect(again.locator("#kc-curve")).to_contain_text("Hints a step")
    again.get_by_role("link", name="All KCs").click()
    expect(again.locator(".card")).to_have_count(10)
    expect(again.locator("#kcs")).to_be_in_viewport()


def test_going_back_finds_the_card_that_was_chosen(visit):
    page = visit("afm", "#kcs")
    card = page.locator(".card").last
    card.click()
    expect(page.locator("#kc-view")).to_be_visible()
    page.go_back()
    expect(card).to_be_in_viewport()


def test_a_name_that_the_page_lacks_is_searched_for(visit):
    page = visit("afm", "#kc=unbroken")
    expect(page.locator(".card b")).to_have_text([HOSTILE[-1]])


def test_hostile_names_stay_text_wherever_they_are_drawn(visit):
    page = visit("afm", "#show=all")
    for name in HOSTILE:
        page.locator(".card", has=page.get_by_text(name, exact=True)).click()
        expect(page.locator("#kc-view h1")).to_have_text(name)
        assert page.locator("#kc-curve .plot path.dots").count() == 1
        page.go_back()
    table_of(page, "kcs").get_by_role("button", name="Steps").click()
    assert set(HOSTILE) < set(column_of(table_of(page, "kcs"), "KC"))
    assert page.locator("img, [onerror], [onfocus]").count() == 0
    assert page.locator("script").count() == 1


def test_a_kcs_view_has_its_estimates_and_its_items_hardest_first(visit, results):
    view = visit("afm", "#kc=kc12").locator("#kc-view")
    for row in read_csv(results("afm") / "kc_parameters.csv").query("kc == 'kc12'").itertuples():
        expect(view).to_contain_text(
            f"{row.intercept_adjusted:.3f} ({row.intercept_low:.3f} to {row.intercept_high:.3f})"
        )
    items = read_csv(results("afm") / "items.csv").query("kc == 'kc12'")
    items = items.sort_values("difficulty", ascending=False)
    assert column_of(view.locator("#kc-items"), "Item") == list(items.problem + " / " + items.step)
    assert column_of(view.locator("#kc-items"), "Error rate") == [
        f"{e:.1%}" for e in items.error_rate
    ]


def test_an_item_leads_to_its_row_in_its_kcs_view(visit):
    page = visit("afm")
    table = table_of(page, "items")
    table.get_by_label("Filter rows").fill("onerror script")
    link = table.locator(".key a").first
    name = link.text_content()
    link.click()
    expect(page.locator("#kc-view h1")).to_have_text(HOSTILE[0])
    expect(page.locator("#kc-view tr.marked .key")).to_have_text(name)


def test_a_mixed_model_shows_its_terms_and_the_spread_of_students(visit, results):
    page = visit("iafm")
    for name, title in (("fixed_effects", "estimate"), ("variance_components", "value")):
        shown = np.array(column_of(table_of(page, name), title.capitalize()), float)
        np.testing.assert_allclose(
            shown, read_csv(results("iafm") / f"{name}.csv")[title], atol=6e-4
        )
    for title in ("Starting points", "Learning rates"):
        counts = page.locator("figure", has_text=title).locator(".number").all_text_contents()
        assert sum(map(int, counts)) == 20


def test_numbers_and_intervals_sort_as_numbers(visit):
    table = table_of(visit("afm"), "kc_estimates")
    for at in (1, 2):
        for sign in (1, -1):
            table.locator("th button").nth(at).click()
            cells = table.locator(f"td:nth-child({at + 1})").all_text_contents()
            values = [float(cell.split(" to ")[0]) for cell in cells if cell]
            assert sum(value < 0 for value in values) > 1
            assert (sign * np.diff(values) >= 0).all()
            assert all(cells[: len(values)])


@pytest.mark.parametrize("job", ["afm", "compare"])
def test_the_script_draws_rows_as_they_came(visit, job):
    bodies = visit(job).locator("main tbody")
    came = bodies.all_text_contents()
    bodies.evaluate_all("all => all.forEach(b => b.parentNode.querySelector('button').click())")
    rows = "all => all.map(b => [...b.rows].map(row => row.textContent))"
    whole = [at for at, drawn in enumerate(bodies.evaluate_all(rows)) if len(drawn) != 100]
    assert whole
    for at in whole:
        assert all(row in came[at] for row in bodies.evaluate_all(rows)[at])


def test_a_table_filters_and_downloads_what_matches(visit, results):
    page = visit("afm")
    table = table_of(page, "kc_estimates")
    table.get_by_label("Filter rows").fill("kc1")
    with page.expect_download() as download:
        table.get_by_text("Download CSV").click()
    got = pd.read_csv(download.value.path()).set_index("kc").sort_index().select_dtypes("number")
    written = read_csv(results("afm") / "kc_parameters.csv").query("model == 'AFM'").set_index("kc")
    assert list(got.index) == [f"kc{number}" for number in range(10, 20)]
    for column in ("intercept", "slope", "slope_low", "slope_high"):
        np.testing.assert_allclose(got[column], written[column][got.index], atol=0.00051)
    table.get_by_label("Filter rows").fill("hyperlink")
    with page.expect_download() as download:
        table.get_by_text("Download CSV").click()
    assert pd.read_csv(download.value.path()).kc.tolist() == ["'" + HOSTILE[3]]


def test_each_model_has_its_own_ranking_and_names_lead_to_it(visit, results):
    page, ranking = visit("compare"), read_csv(results("compare") / "ranking.csv")
    tables = page.locator("[data-name=ranking]").all()
    for table, model in zip(tables, ranking.model.unique(), strict=True):
        rows = ranking[(ranking.model == model) | (ranking.kc_model == "(no KCs)")]
        assert column_of(table, "KC model") == rows.kc_model.tolist()
        assert column_of(table, "RMSE on item folds") == [f"{r:.4f}" for r in rows.item_rmse]
    page.locator(".findings a").first.click()
    expect(page.locator("tr.marked .key")).to_have_text(ranking.kc_model[0])
    other = visit("compare", f"#kc_model={quote(HOSTILE[1])}")
    expect(other.locator("tr.marked .key")).to_have_text(HOSTILE[1])
    expect(other.locator("tr.marked")).to_be_in_viewport()


def test_the_count_lists_and_filters_each_skills_items(visit, results):
    page, items = visit("count"), read_csv(results("count") / "item_skills.csv")
    second, table = sorted(items.item[items.skill == 2]), table_of(page, "item_skills")
    table_of(page, "skills").get_by_role("link", name="2").click()
    expect(page.locator("h3:target")).to_be_in_viewport()
    listed = page.locator("h3:target + .names li").all_text_contents()
    assert sorted(entry.split()[0] for entry in listed) == second != []
    table.get_by_label("Skill").select_option("2")
    assert sorted(column_of(table, "Item")) == second


def test_a_kc_that_the_search_split_leads_to_its_curves(visit, results):
    page = visit("search")
    page.locator(".findings a").first.click()
    expect(page.locator("h3:target")).to_be_in_viewport()
    chart = page.locator("section:has(h3:target) [data-curve]").first
    moves = read_csv(results("search") / "moves.csv")
    number = moves.number[moves.kc == page.locator(".findings a").first.text_content()].iloc[0]
    points = read_csv(results("search") / "move_curves.csv")
    points = points.query(f"number == {number} and when == 'before' and students >= 10")
    np.testing.assert_allclose(np.vstack(drawn(chart, "dots"))[:, 1], points.error_rate, atol=0.001)


@pytest.mark.parametrize("job", JOBS)
def test_labels_are_plain_and_no_student_is_named(visit, results, job):
    text = visit(job).locator("main").text_content()
    for name in HOSTILE:
        text = text.replace(name, "")
    assert re.findall(r"`|</?code|\de-\d+\b|-0(?:\.0+)?(?![.\d])\b|\bnan\b|\w+_rmse", text) == []
    source = (results(job) / "report.html").read_text(encoding="utf-8")
    assert [student for student in set(course()[STUDENT]) if student in source] == []
