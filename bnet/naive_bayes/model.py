"""A fitted classifier: a network over the class and some features, and how it reads X."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from math import isnan
from typing import Any

from bnet.arrays import Floats
from bnet.data.coded import CodedRows
from bnet.data.dataset import Dataset
from bnet.data.kinds import Domain
from bnet.data.schema import Schema
from bnet.errors import DataError, ImpossibleEvidenceError
from bnet.labels import Name
from bnet.model.inference.interface import posteriors
from bnet.model.inference.rows.frames import impossible_row, naming_the_row
from bnet.model.network import BayesianNetwork
from bnet.naive_bayes.classes import Classes
from bnet.naive_bayes.features import Features
from bnet.naive_bayes.settings import Settings

Reader = Callable[[Dataset, bool], CodedRows]
"""`Model.read` for the tables that have certain columns."""


class Model:
    """Every prediction is the `network`'s. `owner` is the estimator's name, for errors."""

    def __init__(
        self,
        network: BayesianNetwork,
        features: Features,
        classes: Classes,
        settings: Settings,
        owner: str,
    ) -> None:
        self.network, self.features, self.classes = network, features, classes
        self.settings, self._owner = settings, owner
        self._last_reader: tuple[object, Any] = None, None

    def posteriors(self, table: Dataset, *, log: bool = False) -> Floats:
        """Rows x classes. An impossible row is an error."""
        answer = partial(posteriors, self.network, target=self.features.target, log=log)
        try:
            found = naming_the_row(answer, self.read(table, checks_counts=False), table)
        except DataError:  # The scorer met a count that is a gap, or a bad one that `read` names.
            found = naming_the_row(answer, self.read(table), table)
        # An impossible row has NaN, and argmax stops at the first.
        if len(found) and isnan(found.item(row := int(found[:, 0].argmax()), 0)):
            raise ImpossibleEvidenceError(
                f"No class can produce {table.frame.row_name(row)}. "
                f"{impossible_row(self.network, self.read(table), row)} With alpha above 0, no "
                "table of a feature has zeros."
            )
        return found

    def read(self, table: Dataset, checks_counts: bool = True) -> CodedRows:
        """The evidence in a table. Checking the counts of words takes one more pass over them."""
        columns, reader = self._last_reader
        if columns != table.frame.names:
            reader = self._reader(self.features.places(table, self._owner))
            self._last_reader = table.frame.names, reader
        rows: CodedRows = reader(table, checks_counts)
        return rows

    def stored(self) -> dict[str, Any]:
        """What a pickle needs besides the features, the classes and the settings."""
        return {"network": self.network}

    def _reader(self, places: Sequence[int]) -> Reader:
        schema = self._schema({node.variable: node.domain for node in self.network.nodes}, places)
        return lambda table, _: schema.read(table)

    def _schema(self, domains: Mapping[Name, Domain], places: Sequence[int]) -> Schema:
        """It reads those of some features that have a column. An unseen category is a gap."""
        pairs = zip(self.features.names, places, strict=True)
        positions = {name: place for name, place in pairs if place >= 0 and name in domains}
        missing = self.settings.missing if positions else None
        return Schema(domains, positions=positions, unknown="missing", missing=missing)
