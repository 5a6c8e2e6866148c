"""The search for edges within and between slices: `learn_structure` on lagged columns."""

from itertools import permutations
from typing import Any

from bnet.bins import Bins
from bnet.data.dataset import Kinds, as_dataset
from bnet.errors import DataError, checked_count
from bnet.graph.dag import DAG
from bnet.graph.structure import Names
from bnet.imports import library
from bnet.labels import Name, as_names
from bnet.learn.fitted import LearnedDAG
from bnet.learn.kinds import binned_by_shape
from bnet.learn.parameters.fitting import known_names
from bnet.learn.structure.learning import learn_structure
from bnet.temporal.clock import Clock
from bnet.temporal.sequences import Sequences
from bnet.temporal.template import Lagged


def learn_temporal_structure(
    frame: Any,
    method: str = "auto",
    *,
    lags: int = 1,
    by: Name | None = None,
    time: Name | None = None,
    every: Any = None,
    constant: Names | None = None,
    kinds: Kinds = None,
    columns: Names | None = None,
    forbidden: Any = (),
    **options: Any,
) -> LearnedDAG:
    """A DAG of one slice, whose parents may be `Previous`, and that `fit` accepts.

    Parameters
    ----------
    lags
        How many slices back a parent may be. So many rows at the start of each sequence serve
        only as parents.
    by, time, every
        As for `TemporalNetwork.filter`.
    constant
        The columns that have one value in each sequence. They get no parents. By default, those
        that repeat their value in at least 20 sequences and change in none.
    method, kinds, columns, forbidden, options
        As for `learn_structure`. Edges may name `Previous` parents.

    Examples
    --------
    >>> learn_temporal_structure({"light": ["on", "off"] * 50}).edges
    (('light[t-1]', 'light'),)
    """
    data, lags = as_dataset(frame, kinds), checked_count(lags, "lags", 1)
    sequences = Sequences(data, Clock(by, time, every))
    if not (is_late := sequences.time >= min(lags, sequences.slices)).any():
        raise DataError(f"No sequence has more than {lags:,} rows. Check by=, or lower lags=.")
    aside = {data.position(name) for name in (by, time) if name is not None}
    chosen = map(data.position, data.columns if columns is None else as_names(columns))
    positions = {data.columns[at]: at for at in chosen if at not in aside}
    left_out = [name for name, at in positions.items() if data.is_identifier(at)]
    positions = {name: at for name, at in positions.items() if name not in left_out}
    if constant is None:
        constant = [name for name, at in positions.items() if sequences.never_changes(at)]
    data, held = binned_by_shape(data, positions), known_names(constant, positions)

    pd, wide, found, past = library("pandas"), {}, dict[Name, Any](), []
    for variable, at in positions.items():
        column = data.at(at, data.kind_at(at))
        values = sequences.spread(column.values)
        if variable in held:
            values = sequences.held(variable, values)
        for lag in range(1 if variable in held else lags + 1):
            name, cells = Lagged(variable, lag).name, sequences.earlier(values, lag)[is_late]
            wide[name] = (
                pd.Categorical.from_codes(cells, range(len(column.states)))
                if column.is_discrete
                else cells
            )
            found[name] = column.states if isinstance(column.states, Bins) else column.kind
            past += [name] * bool(lag or variable in held)
    forbidden = DAG(forbidden) if isinstance(forbidden, str) else forbidden
    others = getattr(forbidden, "edges", forbidden)
    present = [name for name in positions if name not in held]
    backwards = [*permutations(past, 2), *((now, then) for now in present for then in past)]
    coded = {name: "gaussian" if found[name] == "gaussian" else "categorical" for name in found}
    forbidden = [*others, *backwards]
    dag = learn_structure(pd.DataFrame(wide), method, kinds=coded, forbidden=forbidden, **options)
    own = {name: name for name in found if name in positions or dag.children(name)}
    edges = [(own[parent], own[child]) for parent, child in dag.edges]
    return LearnedDAG(edges, {name: found[name] for name in own}, left_out, as_names(constant))
