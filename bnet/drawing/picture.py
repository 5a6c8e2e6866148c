"""A finished picture: DOT source, which Graphviz's `dot` program turns into images."""

import re
from os import PathLike
from pathlib import Path
from typing import Any

import graphviz

from bnet.drawing.style import FONT
from bnet.errors import BnetError, FormatError, check_option
from bnet.formats.output import write_bytes

_FORMATS = ("svg", "png", "pdf", "dot", "gv")
_PNG = {"dpi": "192", "size": "40,40"}  # Sharp in print, and at most 7,680 pixels a side.
_SIZED_PNG = {"dpi": "300"}
_CENTIMETRE = 72 / 2.54  # points
_PAGE_HEIGHT, _PAGE_SHAPE = 25, 1.45  # centimetres of text on A4; height to width of a poster
_INSTALL = (
    "Images need Graphviz's dot program, which is not on the PATH. Install it with "
    "'apt install graphviz', 'brew install graphviz', 'winget install graphviz' or "
    "'conda install graphviz'. Saving as .dot works without it."
)


class GraphvizNotFoundError(BnetError, FileNotFoundError):
    """An image was asked for, but Graphviz's `dot` program is not installed."""


class Picture:
    """What `bnet.draw` returns. It shows itself in a notebook, and saves to a file."""

    def __init__(self, graph: graphviz.Digraph, description: str) -> None:
        self._graph = graph
        self._description = description

    @property
    def source(self) -> str:
        """The picture in the DOT language."""
        return str(self._graph.source)

    def render(self, format: str = "svg") -> bytes:
        """The contents of a file in one of the formats "svg", "png", "pdf" and "dot"."""
        check_option(format, _FORMATS, "a format for pictures")
        if format in ("dot", "gv"):
            return self.source.encode()
        graph = self._graph.copy()
        if format == "png":
            graph.graph_attr.update(_SIZED_PNG if "size" in graph.graph_attr else _PNG)
        try:
            image = bytes(graph.pipe(format=format, quiet=True))
        except graphviz.ExecutableNotFound:
            raise GraphvizNotFoundError(_INSTALL) from None
        except graphviz.CalledProcessError as error:
            complaint = error.stderr.decode(errors="replace").strip()
            raise FormatError(f"Graphviz could not draw this as {format}: {complaint}") from None
        # SVG 1.1 has no colour of that name, and strict readers paint it black.
        return image.replace(b'="transparent"', b'="none"') if format == "svg" else image

    def save(self, path: str | PathLike[str]) -> None:
        """Write a .svg, .png, .pdf or .dot file, as the name's extension says.

        A failure leaves an existing file as it was.
        """
        file = Path(path).expanduser()
        format = file.suffix[1:].lower()
        if format not in _FORMATS:
            raise FormatError(
                f"A picture's name must end in .svg, .png, .pdf or .dot, unlike {file.name!r}."
            )
        write_bytes(file, self.render(format))

    def __reduce__(self) -> tuple[Any, ...]:
        return Picture, (self._graph, self._description)

    def __repr__(self) -> str:
        return f"<Picture of {self._description}>"

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        return self._mimebundle(repr(self))

    def _mimebundle(self, summary: str) -> dict[str, str]:
        try:
            return {"image/svg+xml": self.render().decode(), "text/plain": summary}
        except GraphvizNotFoundError:
            return {"text/plain": f"{summary}\n{_INSTALL}"}


def page_size(width: float) -> tuple[float, float]:
    """The width and height, in points, of an upright page so many centimetres wide."""
    return width * _CENTIMETRE, max(_PAGE_HEIGHT, _PAGE_SHAPE * width) * _CENTIMETRE


def blank_graph(width: float | None = None) -> graphviz.Digraph:
    """A graph with the settings that all pictures share. It shrinks to a page of that `width`."""
    size = {"size": ",".join(f"{side / 72:.3f}" for side in page_size(width))} if width else {}
    return graphviz.Digraph(
        "bnet",
        graph_attr={"bgcolor": "transparent", "fontname": FONT, "pad": "0.1"} | size,
        node_attr={"fontname": FONT},
    )


def measured(graph: graphviz.Digraph) -> tuple[float, float]:
    """A graph's width and height in points, before any shrinking."""
    whole = graph.copy()
    whole.graph_attr.pop("size", None)
    [(width, height)] = re.findall(
        rb'<svg width="(\d+)pt" height="(\d+)pt"', Picture(whole, "").render()
    )
    return float(width), float(height)
