"""The rows of X as evidence on a star: a block of coded rows for each stack of leaves and text."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from bnet.data.coded import CodedRows
from bnet.data.column import MISSING
from bnet.data.dataset import Dataset
from bnet.data.flags import flags_in
from bnet.data.kinds import Domain
from bnet.data.schema import Schema
from bnet.model.stack import Flags
from bnet.naive_bayes.settings import Settings

_BY_SCHEMA: tuple[Any, ...] = ("categorical", "gaussian")


class Reader:
    """For each of some `leaves`, `places` has its features' columns in a table, or -1."""

    def __init__(
        self, leaves: Mapping[Any, Any], places: Mapping[Any, Sequence[int]], settings: Settings
    ) -> None:
        self._leaves, self._places, self._settings = leaves, places, settings
        self._stacked = [kind for kind in _BY_SCHEMA if kind in leaves]
        self._texts = [key for key in leaves if isinstance(key, int)]
        self._has_all = all(isinstance(at, range) or -1 not in at for at in places.values())

    def read(self, table: Dataset, counts: Callable[..., Any]) -> CodedRows:
        """The evidence in a table. `counts` takes the columns of words from it."""
        at, leaves = self._places, self._leaves
        blocks = self._whole(table) if self._stacked else {}
        texts: dict[Any, Any] = {}
        if blocks is None or self._texts:
            rows = self._schema.read(table)
            by_kind = {"categorical": (rows.codes.T, MISSING), "gaussian": (rows.values, np.nan)}
            blocks = {leaves[kind]: _widened(*by_kind[kind], at[kind]) for kind in self._stacked}
            texts.update(rows.counts)
        if "multinomial" in at:
            texts[leaves["multinomial"].variable] = counts(table, at["multinomial"])
        if "bernoulli" in at:
            flags = flags_in(table, at["bernoulli"], self._settings.binarize)
            blocks[leaves["bernoulli"]] = Flags(*flags)
        return CodedRows.of_blocks(len(table), blocks, texts)

    def _whole(self, table: Dataset) -> dict[Any, Any] | None:
        """The stacks' blocks, if the table is one array of numbers with no labels to look up."""
        if not self._has_all or table.frame.matrix_type() is None:
            return None
        blocks = {}
        for kind in self._stacked:
            stack, at = self._leaves[kind], self._places[kind]
            if kind == "gaussian":
                block = table.values(at)
            elif (block := table.frame.dense(at)) is not None:
                block = stack.coded(block)
            if not isinstance(block, np.ndarray):
                return None
            blocks[stack] = block
        return blocks

    @cached_property
    def _schema(self) -> Schema:
        domains, places = {}, {}
        for kind in self._stacked:
            stack = self._leaves[kind]
            states = getattr(stack, "states", [()] * len(stack.variables))
            for name, own, place in zip(stack.variables, states, self._places[kind], strict=True):
                domains[name], places[name] = Domain.of(own) if own else Domain(kind), place
        for key in self._texts:
            text = self._leaves[key]
            domains[text.variable], places[text.variable] = text.domain, self._places[key][0]
        positions = {name: place for name, place in places.items() if place >= 0}
        missing = self._settings.missing if positions else None
        return Schema(domains, positions=positions, unknown="missing", missing=missing)


def _widened(block: Any, gap: float, places: Sequence[int]) -> Any:
    """A block of the features that have a column, with gaps for those whose place is -1."""
    if block.shape[1] == len(places):
        return block
    whole = np.full((len(block), len(places)), gap, block.dtype)
    whole[:, np.array(places) >= 0] = block
    return whole
