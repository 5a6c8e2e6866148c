"""The noisy-MAX node: causes that act independently, of which the strongest effect shows.

Its parameters grow with the sum of the parents' sizes, where a table grows with their product.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, pairwise
from math import prod
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from bnet.arrays import Floats
from bnet.budget import check_memory
from bnet.errors import ModelError
from bnet.labels import Label, Name, States, state_index
from bnet.model.causes import active_state, effect_in_order, is_absent_first, present_and_absent
from bnet.model.cpt import CPT, certain
from bnet.model.discrete import DiscreteNode
from bnet.model.editable import Editable, Prior
from bnet.model.node import (
    Node,
    Numbers,
    by_parent,
    check_size,
    frozen,
    listed_states,
    states_of_parents,
)
from bnet.model.row_order import state_order
from bnet.printing import TextTable

_SMALL_TABLE = 64  # rows
_BYTES_TO_BUILD_AN_ENTRY = 24  # the table, and the two products that are added to make it


class NoisyMax(DiscreteNode, Editable):
    """A graded effect of independent causes. With two states it is a noisy-OR: see `noisy_or`.

    Each parent, and a leak that stands for all other causes, produces a state on its own.
    The variable takes the strongest of these.

    Parameters
    ----------
    variable
        The variable's name.
    states
        Its labels in order of strength, from "absent" up or down to it.
    effects
        For each parent, a mapping from a state to the distribution that this cause alone
        produces. States left out have no effect. Or an array with a row for each of its states.
    leak
        The distribution when no parent has an effect. By default the variable is then absent.
    parent_states
        Each parent's states. Only needed for a table outside a network.
    absent
        The first state or the last. By default the one with a name such as "none", "no" or 0,
        or else the last.

    Examples
    --------
    >>> effects = {"flu": {"yes": [0.5, 0.3, 0.2]}, "cold": {"yes": [0, 0.4, 0.6]}}
    >>> print(NoisyMax("fever", ["high", "mild", "none"], effects, leak=[0, 0.01, 0.99]))
    cause     fever=high  fever=mild  fever=none
    flu=yes          0.5         0.3         0.2
    cold=yes           0         0.4         0.6
    (leak)             0        0.01        0.99
    """

    stored_kind = "noisy_max"
    stored_fields: ClassVar = {
        "states": list,
        "absent": str | int,
        "effects": Numbers(2, is_ragged=True),
        "leak": Numbers(1),
    }

    _is_absent_first = False
    _bare: frozenset[Name] = frozenset()
    """The parents with one row, for whichever of their states turns out to mean "present"."""

    def __init__(
        self,
        variable: Name,
        states: Iterable[Label],
        effects: Mapping[Name, ArrayLike | Mapping[Any, Any]],
        leak: ArrayLike | Mapping[Any, float] | None = None,
        parent_states: Mapping[Name, Sequence[Label]] | None = None,
        *,
        absent: Label | None = None,
    ) -> None:
        if not isinstance(effects, Mapping):
            raise ModelError(f"The effects on {variable!r} must be a mapping from each parent.")
        super().__init__(variable, states, list(effects))
        self._is_absent_first = is_absent_first(variable, self._states, absent)
        self._listed: dict[Name, States] = {}  # the states that label a parent's rows, if any
        tables = []
        for parent in self._parents:
            table = self._checked(f"the effect of {parent!r}", effects[parent], parent)
            self._listed |= table.parent_states
            tables.append(table.rows)
        tables.append(self._checked("the leak", self._none() if leak is None else leak).rows)
        self._sizes = tuple(map(len, tables[:-1]))
        self._parameters = frozen(np.concatenate(tables))
        self.__dict__ = self._knowing(parent_states).__dict__

    @classmethod
    def noisy_or(
        cls,
        variable: Name,
        causes: Mapping[Name, float | Mapping[Any, float]],
        leak: float = 0.0,
        states: Sequence[Label] = ("yes", "no"),
        parent_states: Mapping[Name, Sequence[Label]] | None = None,
        *,
        present: Label | None = None,
    ) -> Self:
        """A variable that is present if any cause, or the leak, brings it about.

        Parameters
        ----------
        causes
            For each parent, the chance that it alone brings the variable about: a mapping from
            its active states, or one number if it has two states, such as "yes" and "no".
        leak
            The chance that the variable is present without any of them.
        states
            The two labels, in either order.
        present
            The state that the causes bring about. Only needed where the labels do not say, as
            yes and no, true and false, 1 and 0, on and off, or present and absent do.

        Examples
        --------
        >>> causes = {"flu": 0.8, "air": {"smoky": 0.5}}
        >>> known = {"flu": ["yes", "no"], "air": ["clean", "smoky"]}
        >>> NoisyMax.noisy_or("cough", causes, parent_states=known)["yes", "smoky"]["yes"]
        0.9
        """
        labels = listed_states(variable, states)
        present, absent = present_and_absent(variable, labels, present)
        if not isinstance(causes, Mapping):
            raise ModelError(f"The causes of {variable!r} must be a mapping from each parent.")

        def row(chance: float) -> dict[Label, float]:
            try:
                return {present: chance, absent: 1 - chance}
            except TypeError:
                raise ModelError(f"A chance of {variable!r} is {chance!r}, not a number.") from None

        effects = {}
        for parent, cause in causes.items():
            chances = cause if isinstance(cause, Mapping) else {present: cause}
            effects[parent] = {state: row(chance) for state, chance in chances.items()}
        node = cls(variable, labels, effects, row(leak), absent=absent)
        node._bare = frozenset(name for name in causes if not isinstance(causes[name], Mapping))
        return node._knowing(parent_states)

    @property
    def absent(self) -> Label:
        """The state that the variable has when nothing has an effect: its first or its last."""
        return self._states[0 if self._is_absent_first else -1]

    @property
    def effects(self) -> tuple[Floats, ...]:
        """For each parent, the distribution that it alone produces in each of its states.

        Outside a network, there are only the rows that were given.
        """
        ends = accumulate(self._sizes, initial=0)
        return tuple(self._parameters[start:end] for start, end in pairwise(ends))

    @property
    def leak(self) -> Floats:
        """The distribution when no parent has an effect."""
        leak: Floats = self._parameters[-1]
        return leak

    @property
    def rows(self) -> Floats:
        """The full table, built anew each time, with one row per parent combination."""
        self._require_parent_states()
        entries = prod(self._sizes) * len(self._states)
        check_memory(
            entries * _BYTES_TO_BUILD_AN_ENTRY,
            f"The full table of {self._variable!r}, of about 2^{entries.bit_length() - 1} entries,",
            "Use its .effects and .leak",
        )
        return frozen(self._strongest(self.leak[None], self.effects))

    def chain(self) -> list[tuple[tuple[Name, ...], Floats]]:
        """Unless the full table is small: the leak, then the strongest effect up to each parent."""
        states, effects = len(self._states), self.effects
        if prod(self._sizes) <= max(_SMALL_TABLE, sum(self._sizes) * states):
            return super().chain()
        check_size(self._variable, sum(self._sizes) * states**2 * _BYTES_TO_BUILD_AN_ENTRY)
        links = [self._strongest(np.eye(states), [effect]) for effect in effects]
        return [((), self.leak[None]), *zip(zip(self._parents), links, strict=True)]

    def causes(self) -> tuple[list[Floats], list[Floats]]:
        """For the leak and each parent: its effect, and its chance of none that is stronger."""
        downwards = np.s_[:, :: -1 if self._is_absent_first else 1]
        effects = [self.leak[None], *self.effects]
        return effects, [each + _weaker(each[downwards])[downwards] for each in effects]

    def unfolded(self, spare_names: Iterator[Name]) -> list[DiscreteNode]:
        """A table for the effect of each parent and for the leak, and their plain maximum."""
        causes = [*zip(self.effects, zip(self._parents), strict=True), (self.leak, ())]
        parts = [CPT(next(spare_names), self._states, rows, parent) for rows, parent in causes]
        copies = {part.variable: np.eye(len(self._states)) for part in parts}
        return [*parts, NoisyMax(self._variable, self._states, copies, absent=self.absent)]

    def set_to(self, finding: Any) -> CPT:
        return certain(self._variable, self._states, finding)

    def stored(self) -> dict[str, Any]:
        absent = {"absent": self.absent} if self._is_absent_first else {}
        noise = {"effects": self.effects, "leak": self.leak}
        return {"states": self._states, **absent, "parents": self._parents, **noise}

    @classmethod
    def from_stored(cls, variable: Name, fields: Mapping[str, Any]) -> Self:
        states = fields["states"]
        effects = by_parent(fields["parents"], fields["effects"], "effect")
        absent = fields.get("absent", states[-1] if states else None)
        return cls(variable, states, effects, fields["leak"], absent=absent)

    def lined_up(self, states: Mapping[Name, States]) -> Self:
        declared = self._declared_parent_states(states)
        effects = list(map(self._in_order, declared, declared.values(), self.effects))
        return self._changed(
            _parent_states=declared,
            _listed=declared,
            _bare=frozenset(),
            _sizes=tuple(map(len, effects)),
            _parameters=frozen(np.vstack([*effects, self.leak])),
        )

    def renamed(self, names: Mapping[Name, Name], states: Mapping[Name, States]) -> Self:
        node = super().renamed(names, states)
        return node._changed(_listed=node._parent_states)

    def without_parent(self, parent: Name, at: Any, prior: Prior) -> "NoisyMax":
        """The parent's effect joins the leak."""
        effects = self._by_parent()
        source = None if at is None else state_index(parent, self._parent_states[parent], at)
        effect = self._picked(effects.pop(parent), parent, [source], prior)
        return self._with_effects(effects, self._strongest(self.leak[None], [effect]), {})

    def with_parent_states(
        self, parent: Name, states: States, sources: Sequence[int | None], prior: Prior
    ) -> "NoisyMax":
        effects = self._by_parent()
        effects[parent] = self._picked(effects[parent], parent, sources, prior)
        return self._with_effects(effects, self.leak, {parent: states})

    def with_states(self, states: States, places: Sequence[int | None]) -> DiscreteNode:
        """Each cause's own effect changes alike, unless that changes which is the strongest."""
        if repr(states[0 if self._is_absent_first else -1]) != repr(self.absent):
            end = "first" if self._is_absent_first else "last"
            raise ModelError(
                f"The {end} state of the noisy-MAX {self._variable!r} must stay {self.absent!r}, "
                "which means absent. Give a new state its place by strength, with before=."
            )
        used = [at for at, column in zip(places, self._parameters.T, strict=True) if column.any()]
        kept = [place for place in used if place is not None]
        if kept != sorted(kept) or None in (used[:-1] if self._is_absent_first else used[1:]):
            return self._as_table().with_states(states, places)
        rows = self._moved(places, len(states), lambda row: self._cause_labels()[row])
        return self._changed(_states=states, _parameters=frozen(rows), _counts=None)

    def with_row(self, index: int, row: Any) -> Node:
        """The full table, since independent causes cannot differ in one row alone."""
        return self._as_table().with_row(index, row)

    def _as_table(self) -> CPT:
        return CPT(self._variable, self._states, self.rows, self._parent_states)

    def _with_discrete_parent(self, parent: Name, states: States) -> "NoisyMax":
        effects = self._by_parent() | {parent: np.tile(self._none(), (len(states), 1))}
        return self._with_effects(effects, self.leak, {parent: states})

    def _by_parent(self) -> dict[Name, Any]:
        return dict(zip(self._parents, self.effects, strict=True))

    def _with_effects(
        self, effects: Mapping[Name, Floats], leak: Floats, new_states: Mapping[Name, States]
    ) -> "NoisyMax":
        known = {**self._parent_states, **new_states}
        return NoisyMax(self._variable, self._states, effects, leak, known, absent=self.absent)

    def _arguments(self) -> dict[str, Any]:
        effects = self._by_parent()
        for parent, labels in () if self._parent_states else self._listed.items():
            effects[parent] = dict(zip(labels, effects[parent], strict=True))
        return {
            "variable": self._variable,
            "states": self._states,
            "effects": effects,
            "leak": self.leak,
            "parent_states": self._parent_states or None,
            "absent": self.absent,
        }

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"causes_without_states": self._bare}

    def __setstate__(self, state: dict[str, Any]) -> None:
        bare = state.pop("causes_without_states", None)
        super().__setstate__(state)
        self._bare = bare or self._bare

    def _knowing(self, parent_states: Mapping[Name, Sequence[Label]] | None) -> Self:
        if parent_states is None:
            return self
        return self.lined_up(states_of_parents(self._variable, self._parents, parent_states))

    def _strongest(self, rows: Floats, effects: Sequence[Floats]) -> Floats:
        """The distribution of the strongest effect, for each of `rows` and a row of each effect.

        The strongest of two is y if the first is y and the second no stronger, or the second is y
        and the first weaker. Nothing is subtracted, so tiny probabilities keep their digits.
        """
        downwards = np.s_[:, :: -1 if self._is_absent_first else 1]
        rows = rows[downwards].copy()
        for effect in (each[downwards] for each in effects):
            combined = rows[:, None] * (effect + _weaker(effect))
            combined += _weaker(rows)[:, None] * effect
            rows = combined.reshape(-1, len(self._states))
        return np.ascontiguousarray(rows[downwards])

    def _row(self, index: int) -> Floats:
        chosen = []
        for effect in reversed(self.effects):
            index, state = divmod(index, len(effect))
            chosen.append(effect[state : state + 1])
        row: Floats = self._strongest(self.leak[None], chosen[::-1])[0]
        return row

    def _labels(self) -> object:
        return super()._labels(), repr(self._listed), self._sizes, self._is_absent_first

    def _checked(self, part: str, rows: ArrayLike | Mapping[Any, Any], *parent: Name) -> CPT:
        try:
            return CPT(self._variable, self._states, rows, parent)
        except ModelError as error:
            raise ModelError(f"In {part}: {error}") from None

    def _none(self) -> Floats:
        """The row of a cause that has no effect."""
        return np.eye(1, len(self._states), self._states.index(self.absent)).ravel()

    def _in_order(self, parent: Name, declared: States, effect: Floats) -> Floats:
        """A parent's effect, with a row for each of its declared states."""
        listed = self._listed.get(parent)
        if listed and parent in self._bare:
            listed = (active_state(self._variable, listed[0], parent, declared),)
        if repr(listed) == repr(declared):  # == would take True for 1
            return effect
        if self._parent_states:
            order = state_order(self._variable, parent, self._listed[parent], declared)
            return effect.take(order, axis=0)
        return effect_in_order(self._variable, parent, effect, listed, declared, self._none())

    def _cause_labels(self) -> list[str]:
        causes = [
            f"{parent} (present)" if parent in self._bare else f"{parent}={state}"
            for parent, size in zip(self._parents, self._sizes, strict=True)
            for state in self._listed.get(parent) or (f"(state {i + 1})" for i in range(size))
        ]
        return [*causes, "(leak)"]

    def _text_table(self) -> TextTable:
        rows = zip(self._cause_labels(), self._parameters.tolist(), strict=True)
        return TextTable(
            header=["cause", *(f"{self._variable}={state}" for state in self._states)],
            rows=[[cause, *row] for cause, row in rows],
        )


def _weaker(rows: Floats) -> Floats:
    """For each state, the probability of all those after it."""
    tails = np.zeros_like(rows)
    np.cumsum(rows[:, :0:-1], axis=1, out=tails[:, -2::-1])
    return tails
