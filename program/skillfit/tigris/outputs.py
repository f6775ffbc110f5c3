"""A component's output folder: a job's files, with one archive of them for download."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from skillfit.report.contents import CONTENTS
from skillfit.report.folder import MANIFEST, output_folder
from skillfit.settings import Destination, Presentation
from skillfit.tigris.wording import page_in_tigris_words

ARCHIVE, COMPARISON = "results.zip", "comparison"
# By far the largest file, and an output of its own.
_NOT_ARCHIVED = "student_step.txt"


@contextmanager
def component_outputs(
    out: Path, job: str, inputs: Sequence[Path], more: Sequence[str] = ()
) -> Iterator[Path]:
    """Yield an empty folder for the job's files, and `more`. They then replace the last run's."""
    destination = Destination(out, leftovers=_in_subfolders(job))
    with output_folder(destination, job, inputs, more=[*more, ARCHIVE]) as folder:
        yield folder
        for page in folder.rglob("report.html"):
            page.write_text(page_in_tigris_words(page.read_text("utf-8")), "utf-8")
        files = sorted(path for path in folder.rglob("*") if path.is_file())
        with ZipFile(folder / ARCHIVE, "w", ZIP_DEFLATED, compresslevel=1) as archive:
            for path in (path for path in files if path.name != _NOT_ARCHIVED):
                archive.write(path, path.relative_to(folder))


def _in_subfolders(job: str) -> tuple[str, ...]:
    """Before a rerun the server deletes the top-level files, our list among them, and no others."""
    shown = Presentation()
    compared = [f"{COMPARISON}/{name}" for name in [*CONTENTS["compare"].files(shown), MANIFEST]]
    figures = [name for name in CONTENTS[job].files(shown) if "/" in name]
    return (*figures, *(compared if job == "afm" else []))
