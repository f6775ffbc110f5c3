"""Progress bars on a terminal, for stages that take more than a moment."""

from typing import Any

from skillfit.cli.options import for_terminal

_QUIET_SECONDS = 0.5


class ProgressBar:
    """A progress listener that shows one bar at a time."""

    def __init__(self) -> None:
        self._bar: Any = None
        self._label = ""

    def __call__(self, label: str, done: int, total: int) -> None:
        from tqdm import tqdm

        if label != self._label or self._bar is None or done < self._bar.n:
            self.close()
            layout = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
            self._label = label
            self._bar = tqdm(
                desc=for_terminal(label),
                total=total,
                delay=_QUIET_SECONDS,
                leave=False,
                bar_format=layout,
            )
        self._bar.update(done - self._bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
            self._bar = None
