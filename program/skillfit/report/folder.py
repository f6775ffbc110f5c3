"""Publishing a job's results: all at once or not at all, and never over a user's own files."""

import glob
import json
import os
import shutil
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path, PurePath

from skillfit.errors import InputError, SkillfitError
from skillfit.report.contents import CONTENTS
from skillfit.settings import Destination, Presentation
from skillfit.signals import uninterrupted

MANIFEST = ".skillfit-files.json"
Manifest = dict[str, dict[str, int | None]]
"""By job, the files that it wrote, and their sizes. Version 0.1.0 listed only the names."""


@contextmanager
def output_folder(
    out: Destination,
    job: str,
    inputs: Sequence[Path] = (),
    presentation: Presentation | None = None,
    more: Sequence[str] = (),
) -> Iterator[Path]:
    """Yield an empty folder, whose files move into `out` if the block succeeds.

    The job is refused at once if its CONTENTS, or `more` files, would replace what it did not
    write. What its last run wrote and this one did not is removed, so that runs never mix.
    """
    files = [*CONTENTS[job].files(presentation or Presentation()), *more]
    with _Publication(out, job, files, inputs, replaces_last_run=True).staged() as folder:
        yield folder


@contextmanager
def output_file(
    out: Destination, job: str, inputs: Sequence[Path] = (), beside: Sequence[str] = ()
) -> Iterator[Path]:
    """The same for one file and those named `beside` it. Earlier runs' other files stay."""
    folder = replace(out, path=out.path.parent)
    files = [glob.escape(name) for name in (out.path.name, *beside)]
    with _Publication(folder, job, files, inputs, replaces_last_run=False).staged() as staging:
        yield staging / out.path.name


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path, whose file takes the place of `path` if the block succeeds."""
    with _staging(path.parent) as folder:
        yield folder / path.name
        (folder / path.name).replace(path)


@contextmanager
def _staging(out: Path) -> Iterator[Path]:
    """Not tempfile's folder: on Windows, files from there stay closed to all but their owner."""
    made, staging = not out.exists(), out / f".skillfit-{uuid.uuid4().hex[:8]}"
    try:
        staging.mkdir(parents=True)
        yield staging
    except OSError as error:
        raise SkillfitError(
            f"Cannot write the results to {out}: {error.strerror}; close any program that has "
            "one of them open, or choose another place."
        ) from error
    finally:
        shutil.rmtree(staging, ignore_errors=True)
        if made:
            with suppress(OSError):
                out.rmdir()


@dataclass(frozen=True)
class _Publication:
    """Files are named by their path within the output folder, with forward slashes."""

    out: Destination
    job: str
    patterns: Sequence[str]
    inputs: Sequence[Path]
    replaces_last_run: bool

    @contextmanager
    def staged(self) -> Iterator[Path]:
        with _staging(self.out.path) as staging:
            subfolders = [parent for name in self.patterns for parent in _parents(name)]
            self._check(self._matching(self.patterns), subfolders)
            new, old = staging / "new", staging / "old"
            new.mkdir()
            old.mkdir()
            yield new
            self._publish(new, old)

    def _matching(self, patterns: Iterable[str]) -> list[str]:
        out = self.out.path
        return [path.relative_to(out).as_posix() for each in patterns for path in out.glob(each)]

    def _manifest(self) -> Manifest:
        try:
            jobs = json.loads((self.out.path / MANIFEST).read_bytes())
            return {
                job: files if isinstance(files, dict) else dict.fromkeys(map(str, files))
                for job, files in jobs.items()
            }
        except (OSError, ValueError, AttributeError, TypeError):
            return {}

    def _own_files(self) -> list[str]:
        """What this job wrote earlier, unless it has been changed or moved behind a link."""
        listed = dict.fromkeys(self._matching(self.out.leftovers))
        listed |= self._manifest().get(self.job, {})
        root = self.out.path.resolve()
        return [
            name
            for name, size in listed.items()
            if (path := root / name).is_file()
            and path.resolve() == path
            and root in path.parents
            and size in (None, path.stat().st_size)
        ]

    def _is_input(self, name: str) -> bool:
        path = self.out.path / name
        return path.exists() and any(p.exists() and path.samefile(p) for p in self.inputs)

    def _check(self, files: Sequence[str], subfolders: Sequence[str]) -> list[str]:
        """Refuse what must not be replaced. Return what stands in the place of a subfolder."""
        out, own = self.out.path, set(self._own_files())
        for name in files:
            if self._is_input(name):
                raise InputError(
                    f"The results would overwrite the input {out / name}; change --out."
                )
            if (out / name).is_dir():
                raise InputError(f"{out / name} is a folder; move it or change --out.")
        blocked = [n for n in subfolders if (out / n).is_symlink() or (out / n).is_file()]
        others = blocked + [MANIFEST] * (out / MANIFEST).is_symlink()
        others += [name for name in files if name not in own and os.path.lexists(out / name)]
        if others and not self.out.force:
            more = f" and {len(set(others)) - 1} more" * (len(set(others)) > 1)
            raise InputError(
                f"The results would replace {out / others[0]}{more}, which skillfit {self.job} "
                "did not write, or which changed since; choose another --out, or add --force."
            )
        return list(dict.fromkeys(blocked))

    def _publish(self, new: Path, old: Path) -> None:
        paths = [path for path in sorted(new.rglob("*")) if path.is_file()]
        sizes = {path.relative_to(new).as_posix(): path.stat().st_size for path in paths}
        blocked = self._check([*sizes], [parent for name in sizes for parent in _parents(name)])
        stale = [n for n in self._own_files() if self.replaces_last_run and not self._is_input(n)]
        manifest: Manifest = {
            job: {name: size for name, size in files.items() if name not in sizes}
            for job, files in self._manifest().items()
            if job != self.job or not self.replaces_last_run
        }
        manifest.setdefault(self.job, {}).update(sizes)
        (new / MANIFEST).write_text(json.dumps(manifest), encoding="utf-8")
        out, arriving = self.out.path, [*sizes, MANIFEST]
        moves = [(out / n, old / str(at)) for at, n in enumerate([*blocked, *stale, *arriving])]
        _move_all(moves + [(new / name, out / name) for name in arriving])


def _parents(name: str) -> list[str]:
    """The subfolders that hold a file, from the outside in."""
    return [parent.as_posix() for parent in reversed(PurePath(name).parents[:-1])]


def _move_all(moves: Sequence[tuple[Path, Path]]) -> None:
    """Move each source that exists, in order. If one cannot be moved, move the others back."""
    done = []
    with uninterrupted():
        try:
            for source, target in moves:
                if os.path.lexists(source):
                    target.parent.mkdir(parents=True, exist_ok=True)
                    source.replace(target)
                    done.append((source, target))
        except OSError:
            for source, target in reversed(done):
                # A subfolder made for the new files may stand where a link goes back.
                with suppress(OSError):
                    source.rmdir()
                shutil.move(target, source)
            raise
