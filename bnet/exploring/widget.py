"""What both widgets share: a drawing made once, and a view of it that follows each click.

The script knows nodes and edges only by their places in the diagram. It sends what was done to
which, and shows the view that comes back.
"""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import anywidget
import traitlets

from bnet.collector import collector_paused
from bnet.drawing import structure
from bnet.drawing.diagram import Diagram, check_size
from bnet.errors import BnetError
from bnet.labels import Name


class Explorer(anywidget.AnyWidget):  # type: ignore[misc]
    """What `bnet.explore` returns. `observe(function, "view")` calls you after each change."""

    _esm = Path(__file__).with_name("widget.js").read_text(encoding="utf-8")
    _css = Path(__file__).with_name("widget.css").read_text(encoding="utf-8")

    scene = traitlets.Dict().tag(sync=True)
    # JSON, as text: the notebook would walk through a dict of thousands of numbers several times.
    view = traitlets.Unicode().tag(sync=True)
    message = traitlets.Unicode().tag(sync=True)  # why the last click changed nothing
    remark = traitlets.Unicode().tag(sync=True)  # about the node under the pointer

    def _draw(
        self,
        diagram: Diagram,
        layout: str | None,
        positions: Mapping[Name, tuple[float, float]],
        **scene: Any,
    ) -> None:
        """Lay the diagram out, for good, and start listening."""
        check_size(len(diagram.boxes), len(diagram.edges))
        if layout == "saved":
            structure.place(diagram, positions)
        for number, (_, attributes) in enumerate(diagram.edges):
            attributes["id"] = f"e{number}"
        self._names = list(diagram.boxes)
        self.scene = {
            "svg": diagram.picture(layout).render().decode(),
            "names": [str(name) for name in self._names],
            "titles": [str(box.name) for box in diagram.boxes.values()],
            **scene,
        }
        self.on_msg(lambda _widget, action, _buffers: self._receive(action))

    @collector_paused  # In a notebook, a full collection takes longer than the answer.
    def _receive(self, action: dict[str, Any]) -> None:
        try:
            match action:
                case {"kind": "hover", "node": node}:
                    self.remark = self._describe(self._names[node])
                case {"kind": "choose", "node": node}:
                    self._choose(self._names[node], action)
                case {"kind": "clear"}:
                    self._clear()
        except BnetError as error:
            self.message = f"{error} Nothing was changed."

    def _show(self, **view: Any) -> None:
        with self.hold_sync():
            self.message, self.view = "", json.dumps(view)

    def _choose(self, name: Name, action: dict[str, Any]) -> None:
        raise NotImplementedError

    def _clear(self) -> None:
        raise NotImplementedError

    def _describe(self, name: Name) -> str:
        return ""
