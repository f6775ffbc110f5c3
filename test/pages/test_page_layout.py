"""Paper, narrow windows, the dark, and no scripts."""

import io
import re
import unicodedata

import numpy as np
import pytest
from page_examples import JOBS, table_of
from playwright.sync_api import expect
from pypdf import PdfReader

VIEWS = [*((job, "") for job in JOBS), ("afm", "#kc=" + "unbroken" * 12)]
# What stands outside the window, or is clipped.
OUTSIDE = """[...document.querySelectorAll("body *")].filter(element => {
    const box = element.getBoundingClientRect(), own = getComputedStyle(element);
    const clipped = own.overflowY === "hidden" && element.scrollHeight > element.clientHeight + 1;
    return box.width && (clipped || box.left < 0 || box.right > innerWidth + 0.5);
}).map(element => element.textContent.slice(0, 40))"""


@pytest.mark.parametrize(("job", "address"), VIEWS)
def test_paper_loses_no_row_column_or_digit(visit, job, address):
    page = visit(job, address, viewport={"width": 703, "height": 1000})
    pdf = PdfReader(io.BytesIO(page.pdf(format="A4")))
    printed = "".join(sheet.extract_text() for sheet in pdf.pages)
    printed = re.sub(r"\s", "", unicodedata.normalize("NFKC", printed))
    page.emulate_media(media="print")
    assert page.evaluate(OUTSIDE) == []
    rows = page.locator("#kc-view tbody tr" if address else "main tbody tr")
    numbers = rows.evaluate_all(
        """all => all.filter(row => !row.closest("details:not([open])")).map(row =>
            [...row.cells].map(cell => cell.textContent).filter(text => /^[-\\d]/.test(text)))"""
    )
    assert len(numbers) > 3
    if job == "afm" and not address:
        # The hundred items run over several sheets, and each has their headings.
        assert printed.count("Difficulty95%") > 1
    for row in numbers:
        cells = (re.escape(cell.replace(" ", "")) for cell in row)
        assert re.search(".{0,400}?".join(cells), printed), row


@pytest.mark.parametrize(("job", "address"), VIEWS)
def test_a_narrow_window_cuts_nothing_off(visit, job, address):
    page = visit(job, address, viewport={"width": 360, "height": 700})
    assert page.evaluate(OUTSIDE) == []
    sizes = page.locator(".chart span:visible, td:visible").evaluate_all(
        "all => all.map(element => parseFloat(getComputedStyle(element).fontSize))"
    )
    assert min(sizes) >= 11


def test_a_name_stays_beside_any_of_its_numbers(visit):
    table = table_of(visit("afm", viewport={"width": 660, "height": 700}), "kc_estimates")
    row = table.locator("tbody tr").first
    number = row.locator(".number").last
    number.evaluate("cell => cell.scrollIntoView({block: 'center', inline: 'end'})")
    assert table.locator(".scroll").evaluate("box => box.scrollLeft") > 0
    name = row.locator(".key").bounding_box()
    assert 0 <= name["x"] < name["x"] + name["width"] <= number.bounding_box()["x"] < 660


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_text_has_enough_contrast(visit, scheme):
    page = visit("afm", color_scheme=scheme)

    def luminance(selector, part):
        colour = page.locator(selector).first.evaluate(f"e => getComputedStyle(e).{part}")
        channels = np.array(re.findall(r"\d+", colour), float) / 255
        return ((channels + 0.055) / 1.055) ** 2.4 @ [0.2126, 0.7152, 0.0722] + 0.05

    assert (luminance("body", "backgroundColor") < 0.5) == (scheme == "dark")
    for text, ground in ((".note", "body"), (".findings a", ".findings"), (".tag", ".tag")):
        ratio = luminance(text, "color") / luminance(ground, "backgroundColor")
        assert max(ratio, 1 / ratio) >= 4.5


def test_without_scripts_the_findings_and_tables_read(visit):
    page = visit("afm", java_script_enabled=False)
    assert table_of(page, "kc_estimates").locator("tbody tr:visible").count() == 30
    assert page.locator("input:visible, select:visible, button:visible").count() == 0
    link = page.locator(".findings a[href^='#kc=']").first
    link.click()
    expect(page.locator("tr:target")).to_contain_text(link.text_content().removesuffix("..."))
