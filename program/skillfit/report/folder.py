"""Writing results all at once, so that a failed or interrupted run leaves earlier ones whole."""

import json
import signal
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from skillfit.errors import InputError, SkillfitError

# Lists the files of the last run, so that the next removes those and nothing of the user's.
_MANIFEST = ".skillfit-files.json"


@contextmanager
def output_folder(out: Path, inputs: Sequence[Path] = (), job: str | None = None) -> Iterator[Path]:
    """Yield an empty folder, whose files move into `out` if the block succeeds.

    With `job`, files that the same job's last run left in `out` and this one does not write are
    removed, so that the folder never mixes two runs' results.
    """
    made = not out.exists()
    try:
        out.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=out, prefix=".skillfit-") as staging:
            yield Path(staging)
            _publish(Path(staging), out, inputs, job)
    except OSError as error:
        raise SkillfitError(
            f"Cannot write the results to {out}: {error.strerror}; choose another place."
        ) from error
    finally:
        if made:
            with suppress(OSError):
                out.rmdir()


@contextmanager
def output_file(path: Path, inputs: Sequence[Path] = ()) -> Iterator[Path]:
    """Yield a temporary path, whose file moves to `path` if the block succeeds."""
    with output_folder(path.parent, inputs) as folder:
        yield folder / path.name


def _publish(staging: Path, out: Path, inputs: Sequence[Path], job: str | None) -> None:
    files = [path for path in sorted(staging.rglob("*")) if path.is_file()]
    new = [path.relative_to(staging).as_posix() for path in files]
    for name in new:
        if _is_input(out / name, inputs):
            raise InputError(f"The results would overwrite the input {out / name}; change --out.")
        if (out / name).is_dir() or (out / name).parent.is_file():
            raise InputError(f"{out / name} is in the way of the results; move it or change --out.")
    manifest = _read_manifest(out) if job else {}
    stale = [out / name for name in manifest.get(job or "", []) if name not in new]
    with _uninterrupted():
        for name in new:
            (out / name).parent.mkdir(exist_ok=True)
            (staging / name).replace(out / name)
        for path in stale:
            if (
                path.is_file()
                and out.resolve() in path.resolve().parents
                and not _is_input(path, inputs)
            ):
                path.unlink()
        if job:
            others = {
                other: [n for n in names if n not in new] for other, names in manifest.items()
            }
            (out / _MANIFEST).write_text(json.dumps(others | {job: new}), encoding="utf-8")


def _is_input(path: Path, inputs: Sequence[Path]) -> bool:
    return path.exists() and any(source.exists() and path.samefile(source) for source in inputs)


def _read_manifest(out: Path) -> dict[str, list[str]]:
    try:
        manifest = json.loads((out / _MANIFEST).read_text(encoding="utf-8"))
        return {job: [str(name) for name in names] for job, names in manifest.items()}
    except (OSError, ValueError, AttributeError, TypeError):
        return {}


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Hold back Ctrl-C and termination until all files are in place."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    held: list[int] = []
    before = {
        number: signal.signal(number, lambda number, _: held.append(number))
        for number in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
        for caught in held:
            signal.raise_signal(caught)
