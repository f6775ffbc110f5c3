"""The size of a large afm page, and how soon it answers. docs/report.md has the figures."""

import argparse
import statistics
import sys
import time
from pathlib import Path

import skillfit

sys.path.append(str(Path(__file__).resolve().parent.parent))
from chromium import chromium

# Each action is done when the browser has painted its result.
PAINTED = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"
ACTIONS = {
    "search the KCs": ("[data-setting=find]", "e.value = 'kc45'"),
    "clear the search": ("[data-setting=find]", "e.value = ''"),
    "sort the items": ("[data-name=items] th:nth-child(4) button", "e.click()"),
    "filter the items": ("[data-name=items] input", "e.value = 'problem12'"),
    "sort the estimates": ("[data-name=kc_estimates] th:nth-child(2) button", "e.click()"),
    "show every curve": ("[data-setting=show]", "e.checked = true"),
    "open a KC": (".card", "e.click()"),
}


def write_page(folder):
    """900 KCs and over 20,000 items, with names as long as a cognitive tutor's."""
    sizes = {"steps": 500_000, "students": 400, "kcs": 900, "kcs_per_student": 40}
    export = skillfit.simulate(**sizes, items_per_kc=23, item_sd=0.8).export
    export["KC (Default)"] = "Find the slope from two points, " + export["KC (Default)"].astype(str)
    export["Problem Name"] = "LINEAR-EQUATIONS-" + export["Problem Name"].astype(str)
    export["Step Name"] = "(COEFFICIENT QUESTION1)"
    skillfit.fit(export).write(folder, plot_formats=())


def seconds_by_action(browser, report):
    page, start = browser.new_page(), time.perf_counter()
    page.goto(report.as_uri())
    page.evaluate(PAINTED)
    seconds = {"open the page": time.perf_counter() - start}
    assert page.locator(".card").count() == 24
    for name, (selector, change) in ACTIONS.items():
        start = time.perf_counter()
        page.evaluate(
            f"""selector => {{ const e = document.querySelector(selector); {change};
            e.dispatchEvent(new Event("input")); return {PAINTED}.then(() => {PAINTED}) }}""",
            selector,
        )
        seconds[name] = time.perf_counter() - start
    assert page.locator("#kc-view").is_visible()
    page.close()
    return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for the results; a page there is used again")
    report = parser.parse_args().folder.absolute() / "report.html"
    if not report.exists():
        write_page(report.parent)
    print(f"{'size':20}{report.stat().st_size / 1e6:6.2f} MB")
    with chromium() as browser:
        runs = [seconds_by_action(browser, report) for _ in range(3)]
    for name in runs[0]:
        print(f"{name:20}{statistics.median(run[name] for run in runs):6.2f} s")


if __name__ == "__main__":
    main()
