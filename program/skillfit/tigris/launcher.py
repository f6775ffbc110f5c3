"""One run of a component: Tigris's arguments in; results, or one sentence on stderr, out."""

import os
import sys
import traceback
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import unquote

from skillfit.errors import InputError, SkillfitError
from skillfit.progress import announce, listening
from skillfit.signals import stop_like_ctrl_c
from skillfit.text import one_line
from skillfit.tigris.channels import LOG_NAME, WorkflowLog, divert_output
from skillfit.tigris.jobs import JOBS
from skillfit.tigris.options import KC_TABLE, OFFERED
from skillfit.tigris.wording import in_tigris_words, refusal_in_tigris_words

Inputs = defaultdict[str, list[Path]]
"""The files of each input node, by its number."""
# Tigris ignores the exit code, so the wrapper takes this file as the sign of success.
FINISHED = "skillfit.finished"
_PIP_NAMES = {
    "PIL": "pillow",
    "dateutil": "python-dateutil",
    "python_calamine": "python-calamine",
    "xgboost": "xgboost-cpu",
}


def main(arguments: Sequence[str]) -> int:
    flags, files = parse_arguments(arguments)
    out = Path(flags.get("workingDir", "."))
    try:
        out.mkdir(parents=True, exist_ok=True)
        (out / FINISHED).unlink(missing_ok=True)
        log = WorkflowLog(out / LOG_NAME)
        errors = divert_output(out / "skillfit.log")
    except OSError as error:
        print(one_line(f"Cannot write to {out}: {error.strerror}."), file=sys.stderr)
        return 1
    stop_like_ctrl_c()
    try:
        with listening(log.progress):
            _run(flags, files, out, log)
        (out / FINISHED).touch()
    except (Exception, KeyboardInterrupt) as error:
        message = explain(error, Path(flags.get("programDir", ".")))
        os.write(errors, f"{one_line(message)}\n".encode(errors="replace"))
        if not isinstance(error, SkillfitError):
            # Without the exception's own text, which may quote a student's id.
            log.write("".join(traceback.format_tb(error.__traceback__)) + type(error).__name__)
        return 1
    return 0


def parse_arguments(arguments: Sequence[str]) -> tuple[dict[str, str], Inputs]:
    """The value of each flag, and the input files. argparse would take -1e-3 for a flag."""
    flags: dict[str, str] = {}
    files: Inputs = defaultdict(list)
    rest = iter(arguments)
    for flag in rest:
        flags[flag.removeprefix("-")] = next(rest, "")
        if flag == "-fileIndex":
            files[flags.get("node", "0")].append(Path(next(rest, "")))
    return flags, files


def _run(flags: dict[str, str], files: Inputs, out: Path, log: WorkflowLog) -> None:
    if "arguments" in flags:
        # The wrapper's options come in a file, which keeps them out of the platform's log.
        flags |= parse_arguments((out / flags["arguments"]).read_text("ascii").split())[0]
    job = flags.get("job", "afm")
    if job not in JOBS:
        raise InputError(f"The launcher needs -job {' or -job '.join(JOBS)}.")
    data, tables = files["0"], files["1"]
    if len(data) != 1:
        raise InputError(f"The first input got {len(data) or 'no'} files; connect one to it.")
    if len(tables) > 1:
        raise InputError(f"The second input got {len(tables)} files; connect one at most.")
    # The wrapper percent-encodes the options, so that they survive any locale.
    given = {name: unquote(flags[name]) for name in OFFERED[job] if flags.get(name)}
    if tables:
        given[KC_TABLE] = str(tables[0])
    announce("Reading the input")
    # Imported here, where a missing package is explained.
    from skillfit.parallel import tune_process

    tune_process()
    log.warn([in_tigris_words(warning) for warning in JOBS[job](data[0], out, given)])


def explain(error: BaseException, component: Path) -> str:
    """The one sentence that a workflow's owner sees. `component` is the component's folder."""
    if isinstance(error, SkillfitError):
        return refusal_in_tigris_words(error)
    if isinstance(error, ModuleNotFoundError) and error.name:
        module = error.name.partition(".")[0]
        package = _PIP_NAMES.get(module, module)
        # A packaged component lists all that it needs, which spares one failed run a package.
        listed = component / "requirements.txt"
        wanted = f"-r {listed}" if listed.is_file() else package
        return (
            f"The Python package {package} is missing; the operator can install it with: "
            f"{sys.executable} -m pip install {wanted}"
        )
    if isinstance(error, MemoryError):
        return "The server ran out of memory; try a sample of the data."
    if isinstance(error, KeyboardInterrupt):
        return "The run was stopped before it finished."
    return f"skillfit failed unexpectedly ({type(error).__name__}); the log has the details."
