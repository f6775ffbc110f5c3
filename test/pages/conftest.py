import pytest
from page_examples import HOSTILE, course

from chromium import PROGRAM, chromium
from examples import ROOT, run, saved


@pytest.fixture(scope="module")
def browser():
    if not PROGRAM:
        pytest.skip("chromium is not on the PATH, and SKILLFIT_CHROMIUM does not name it")
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="session")
def results(tmp_path_factory):
    """The folder of a job's results, which is run on first use."""
    root = tmp_path_factory.mktemp("pages")
    frame = course().rename(columns=lambda name: name.replace("Merged 1", HOSTILE[1]))
    export, quick = saved(frame, root / "course.txt"), ["--no-plots", "--cv=item", "--jobs=1"]
    commands = {
        "afm": ["afm", export, *quick],
        "iafm": ["afm", export, *quick[::2], "--cv=none", "--model=iafm", "--group=Condition"],
        "search": [
            "search",
            export,
            *quick[::2],
            "--cv=none",
            "--kc-model=Merged 2",
            "--factor=Default",
        ],
        "compare": ["compare", export, *quick],
        "count": ["count", ROOT / "test" / "test_data" / "component_responses.csv"],
    }

    def folder(job):
        if not (root / job).exists():
            run(*commands[job], "--out", root / job)
        return root / job

    return folder


@pytest.fixture
def visit(browser, results):
    """Opens a job's page, or a file. A console message, error, dialog or request fails."""
    faults, pages = [], []

    def open_page(job, address="", **context):
        url = (results(job) / "report.html" if isinstance(job, str) else job).as_uri()
        pages.append(page := browser.new_page(**context))
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda fault: faults.append(fault))
        page.on("request", lambda asked: asked.url.startswith(url) or faults.append(asked.url))
        page.goto(url + address)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert faults == []
