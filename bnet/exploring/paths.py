"""The widget of a DAG: two ends and the given nodes go in, and the paths come out."""

from typing import Any

from bnet.drawing import paths, structure
from bnet.drawing.diagram import HIGHLIGHTED, OBSERVED
from bnet.errors import ModelError, listing
from bnet.exploring.widget import Explorer
from bnet.graph.dag import DAG
from bnet.graph.path_edges import open_by_edge
from bnet.graph.structure import Names
from bnet.labels import Name

_WIDEST_NOTE = "chain, fork, collider"


class PathExplorer(Explorer):
    """The paths between two nodes. Its `ends` and `given` can be read and set."""

    def __init__(self, dag: DAG, layout: str | None) -> None:
        super().__init__()
        self._dag = dag
        diagram = structure.skeleton(dag, dag.nodes)
        for box in diagram.boxes.values():
            box.notes.append(_WIDEST_NOTE)  # It keeps the room for any other.
        self._update((), ())
        self._draw(diagram, layout, dag.positions)

    @property
    def ends(self) -> tuple[Name, ...]:
        """The nodes that the question is about: two, once both are chosen."""
        return self._ends

    @ends.setter
    def ends(self, names: Names) -> None:
        ends = structure.known(self._dag, names)
        if len(ends) > 2:
            raise ModelError(f"A path has two ends, not {len(ends)}: {listing(ends)}.")
        self._update(ends, tuple(name for name in self._given if name not in ends))

    @property
    def given(self) -> tuple[Name, ...]:
        """The nodes that are conditioned on."""
        return self._given

    @given.setter
    def given(self, names: Names) -> None:
        given = structure.known(self._dag, names)
        self._update(tuple(name for name in self._ends if name not in given), given)

    def __repr__(self) -> str:
        return f"<Explorer of {self._dag!r}>"

    def _choose(self, name: Name, action: dict[str, Any]) -> None:
        if name in self._ends:
            self.ends = [end for end in self._ends if end != name]
        elif name in self._given:
            self.given = [other for other in self._given if other != name]
        elif len(self._ends) < 2:
            self.ends = [*self._ends, name]
        else:
            self.given = [*self._given, name]

    def _clear(self) -> None:
        self._update((), ())

    def _update(self, ends: tuple[Name, ...], given: tuple[Name, ...]) -> None:
        diagram = structure.skeleton(self._dag, self._dag.nodes)
        for box in diagram.boxes.values():
            box.notes.clear()
        if len(ends) == 2:
            why = self._dag.explain(ends[0], ends[1], given=given)
            paths.mark_paths(diagram, why, open_by_edge(why.dag, why.x, why.y, why.given))
            caption = str(why)
        else:
            structure.highlight(diagram, ends, HIGHLIGHTED)
            structure.highlight(diagram, given, OBSERVED)
            caption = "Click two nodes, and then others to give them. A second click retracts."
        self._ends, self._given = ends, given
        boxes = diagram.boxes.values()
        self._show(
            looks=dict(enumerate(box.look._asdict() for box in boxes)),
            edges=dict(enumerate(attributes for _, attributes in diagram.edges)),
            notes=[_one_line(box.notes) for box in boxes],
            chosen=[name in ends or name in given for name in diagram.boxes],
            caption=caption,
        )


def _one_line(notes: list[str]) -> str:
    """A junction and what it does, or only the kinds where paths pass in several ways."""
    notes = list(dict.fromkeys(note.split("ed by ")[0] for note in notes))
    kinds = dict.fromkeys(note.split(",")[0] for note in notes)
    return notes[0] if len(notes) == 1 else ", ".join(kinds)
