"""What all figures share: colours, and drawing with Matplotlib as SVG or PNG."""

import io
import threading
import warnings
from collections.abc import Callable
from functools import cache
from typing import Any

from annotation.documents.blocks import FigureFormat

PNG_DPI = 300
# From no shade to the darkest, as in reports.css.
SHADES = ("#ffffff", "#edf3f9", "#cfe0ef", "#a3c3de", "#3f74a3", "#1f5a8c")
DARK_FROM = 4
INK, MUTED, LINE = "#1c2530", "#566270", "#d9dee4"
# Series differ in marker as well as colour, for print and for colour-blind readers.
SERIES = (("#1f5a8c", "o"), ("#c2570c", "s"), ("#1b6b40", "D"), ("#8a3f8f", "^"), ("#566270", "v"))
_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "text.parse_math": False,
    "text.color": INK,
    "svg.hashsalt": "goldnote",
    # SVG keeps words as text, so the viewer's fonts supply any script that Matplotlib's font lacks.
    "svg.fonttype": "none",
    "axes.edgecolor": MUTED,
}
# Matplotlib's settings are global, and the server has threads.
_lock = threading.Lock()


def drawing(plot: Callable[..., None], *data: object) -> Callable[[FigureFormat], bytes]:
    """Defers `plot(canvas, *data)`, and the import of Matplotlib, until the image is asked for."""

    @cache
    def draw(format: FigureFormat) -> bytes:
        import matplotlib
        from matplotlib.figure import Figure as Canvas

        with _lock, matplotlib.rc_context(_STYLE), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")
            canvas, image = Canvas(), io.BytesIO()
            plot(canvas, *data)
            metadata = {"Date": None} if format == "svg" else {}
            canvas.savefig(image, format=format, dpi=PNG_DPI, metadata=metadata)
            return image.getvalue()

    return draw


def shortened(text: str, most: int) -> str:
    text = " ".join("".join(each if each.isprintable() else " " for each in text).split())
    return text if len(text) <= most else text[: most - 1] + "…"
