"""What all figures share: one style, users' text drawn as text, and safe file names."""

import base64
import io
import logging
import re
import textwrap
import unicodedata
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib import font_manager
from matplotlib.artist import Artist
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import FigureCanvasAgg, RendererAgg
from matplotlib.figure import Figure

from skillfit.text import one_line

# Okabe and Ito's colours, which stay apart for colour-blind readers and in grey.
BLUE, ORANGE, GREEN, GREY, BLACK = "#0072B2", "#D55E00", "#009E73", "#999999", "#222222"
# For the models of a run and for groups, in their order, as in assets/charts.css.
SERIES_COLOURS = [BLUE, ORANGE, GREEN, "#CC79A7", "#E69F00", "#56B4E9"]
MARKERS = "os^Dv"
MODEL_STYLES = list(zip(SERIES_COLOURS, ["-", "--", ":", "-.", "--"], MARKERS, strict=False))
_OTHER_SCRIPTS = re.compile(
    r"Noto Sans(?! Mono)|Arial Unicode|YaHei|Yu Gothic|Malgun|Nirmala|Hiragino Sans"
)
_STYLE = {
    "axes.spines.top": False,
    "axes.spines.right": False,
    "font.size": 9,
    "legend.frameon": False,
    "pdf.fonttype": 42,
    "svg.hashsalt": "skillfit",
    "text.parse_math": False,
    "text.usetex": False,
}
# Without dates, the same run gives the same bytes.
_SAVING: dict[str, dict[str, Any]] = {
    "png": {"dpi": 150, "pil_kwargs": {"compress_level": 3}},
    "svg": {"metadata": {"Date": None}},
    "pdf": {"metadata": {"CreationDate": None}},
}

# It warns when it builds its font cache, and Tigris fails any run that writes to stderr.
logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)


@contextmanager
def figure_style(texts: Sequence[str] = ()) -> Iterator[None]:
    """Make and save figures inside this. `texts` are users' names, for finding fonts."""
    families = ["DejaVu Sans", *_fonts_for("".join(texts))]
    with mpl.rc_context(_STYLE | {"font.family": families}), warnings.catch_warnings():  # type: ignore[arg-type,unused-ignore]
        # A character that no installed font has is drawn as a box. The report shows it as text.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


@cache
def _characters(family: str) -> frozenset[int]:
    return frozenset(font_manager.get_font(font_manager.findfont(family)).get_charmap())


def _fonts_for(text: str) -> list[str]:
    """Installed fonts for the characters that matplotlib's own font lacks."""
    lacking = set() if text.isascii() else set(map(ord, text)) - _characters("DejaVu Sans")
    families = []
    for family in sorted({font.name for font in font_manager.fontManager.ttflist}):
        if lacking and _OTHER_SCRIPTS.search(family) and lacking & _characters(family):
            lacking -= _characters(family)
            families.append(family)
    return families


def plain_text(text: str, width: int = 70, lines: int = 2) -> str:
    """A user's name for a title or a label: wrapped, shortened, without control characters."""
    wrapped = textwrap.wrap(one_line(text), width)
    return "\n".join(wrapped[:lines]) + "\u2026" * (len(wrapped) > lines)


def file_stem(number: int, name: str) -> str:
    """A name that is safe on every file system. The number keeps similar names apart."""
    ascii_name = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    return f"{number:03d}_{re.sub(r'[^A-Za-z0-9]+', '-', ascii_name)[:60].strip('-')}".rstrip("_")


class RedrawnFigure(Figure):
    """Saved many times over. For a PNG, all but the `changing` artists are drawn only once."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.changing: list[Artist] = []
        self._background: Any = None
        # A canvas that stays keeps its measurements of texts.
        FigureCanvasAgg(self)

    def draw(self, renderer: RendererBase) -> None:
        if not isinstance(renderer, RendererAgg):
            return super().draw(renderer)
        if self._background is None:
            self._show_changing(False)
            super().draw(renderer)
            self._show_changing(True)
            self._background = renderer.copy_from_bbox(self.bbox)
        renderer.restore_region(self._background)
        for artist in sorted(self.changing, key=Artist.get_zorder):
            artist.draw(renderer)

    def _show_changing(self, visible: bool) -> None:
        for artist in self.changing:
            artist.set_visible(visible)


def write_figure(figure: Figure, stem: Path, formats: Sequence[str]) -> None:
    """Save `stem`.png and so on."""
    for kind in formats:
        stem.parent.mkdir(exist_ok=True)
        figure.savefig(f"{stem}.{kind}", **_SAVING[kind])


def save_figure(figure: Figure, stem: Path, formats: Sequence[str]) -> str:
    """Save the figure, and return a data URI for a page."""
    write_figure(figure, stem, [kind for kind in formats if kind != "png"])
    image = io.BytesIO()
    figure.savefig(image, format="png", **_SAVING["png"])
    if "png" in formats:
        stem.parent.mkdir(exist_ok=True)
        Path(f"{stem}.png").write_bytes(image.getvalue())
    return "data:image/png;base64," + base64.b64encode(image.getvalue()).decode()
