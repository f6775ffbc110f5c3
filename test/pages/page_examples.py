"""An untidy course for the pages to show, and ways to read what they show."""

import re

import numpy as np

from examples import KC, OPPORTUNITY, STUDENT, simulated

HOSTILE = [
    "</script><script>alert(1)</script>",
    '"><img src=x onerror=alert(1)>',
    "' onfocus='alert(1)",
    '=HYPERLINK("x", "y")',
    "a&b=c#d+e %20 `f`",
    "__proto__",
    "面積 площадь مساحة",
    "unbroken" * 12,
]
JOBS = ["afm", "iafm", "compare", "search", "count"]
GAPPY, RARE = "kc20", "kc21"


def course():
    """30 KCs. GAPPY has no third opportunity, and only six students meet RARE."""
    frame = simulated(3600, 20, 30, kc_models=3, items_per_kc=4, item_sd=0.8)
    frame[KC] = frame[KC].replace({f"kc{at:02}": name for at, name in enumerate(HOSTILE, 1)})
    frame["Step Name"] = frame["Step Name"].mask(frame[KC] == HOSTILE[0], HOSTILE[1])
    student, random = frame[STUDENT].rank(method="dense"), np.random.default_rng(0)
    frame["Hints"] = random.poisson(0.5, len(frame)).astype(str)
    frame["Step Duration (sec)"] = random.choice([".", "3", "8", "21", "4000"], len(frame))
    frame["Condition"] = np.where(student % 2, "<b>odd</b>", "even")
    gap = (frame[KC] == GAPPY) & (frame[OPPORTUNITY] == "3")
    return frame[~gap & ((frame[KC] != RARE) | (student <= 6))]


def table_of(page, name):
    return page.locator(f"main [data-name={name}]").first


def column_of(table, title):
    titles = table.locator("th").all_text_contents()
    return table.locator(f"td:nth-child({titles.index(title) + 1})").all_text_contents()


def drawn(chart, style):
    """The pieces of a path as arrays of (opportunity, value), read off against the axes' labels."""

    def scale(selector):
        labels = chart.locator(selector).evaluate_all(
            "all => all.map(e => [parseFloat(e.style.left || e.style.top), e.textContent])"
        )
        values = [float(text.strip("%")) / (100 if "%" in text else 1) for _, text in labels]
        return np.poly1d(np.polyfit([10 * place for place, _ in labels], values, 1))

    x, y = scale(".axis span"), scale(".plot:not(.students) .y")
    paths = chart.locator(f".plot path.{style}").evaluate_all(
        "all => all.map(e => e.getAttribute('d'))"
    )
    pieces = [re.findall(r"([-\d.]+) ([-\d.]+)", piece) for piece in "".join(paths).split("M")[1:]]
    return [np.array([(x(float(a)), y(float(b))) for a, b in piece]) for piece in pieces]
