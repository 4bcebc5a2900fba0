"""Drawing a figure as SVG."""

import io
import logging
import warnings
from collections.abc import Sequence
from importlib import import_module

from iolopt.cores import in_two_processes
from iolopt.report.figures.figure import Figure

WIDTH = 8.0
STYLE = {
    # Text stays text: the viewer's fonts show any script, and a dollar sign is no formula.
    "svg.fonttype": "none",
    "text.parse_math": False,
    "axes.formatter.use_mathtext": False,
    "axes.formatter.useoffset": False,
    "svg.hashsalt": "iolopt",
    "date.converter": "concise",
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "lines.markersize": 5,
    "figure.constrained_layout.use": True,
}


def svgs(figures: Sequence[Figure], all_vector: bool = False) -> list[str]:
    """On the page, large scatters are bitmaps within the drawing."""
    # Without a home folder that can be written, matplotlib manages but remarks on it, and cron would mail that.
    logging.getLogger("matplotlib").setLevel(logging.ERROR)
    for module in ("matplotlib.figure", "matplotlib.backends.backend_svg") if figures else ():
        import_module(module)  # once for both cores
    return in_two_processes(lambda figure: _svg(figure, all_vector), figures)


def _svg(figure: Figure, all_vector: bool) -> str:
    import matplotlib.figure
    import matplotlib.style

    drawing = io.StringIO()
    with matplotlib.style.context(["default", STYLE]), warnings.catch_warnings():
        # Matplotlib only measures the text, so a glyph that its own font lacks does no harm.
        warnings.simplefilter("ignore", UserWarning)
        canvas = matplotlib.figure.Figure(figsize=(WIDTH, figure.height))
        figure.draw(canvas)
        if all_vector:
            for artist in canvas.findobj(lambda artist: artist.get_rasterized()):
                artist.set_rasterized(False)
        canvas.savefig(drawing, format="svg", dpi=130, metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    return drawing.getvalue()
