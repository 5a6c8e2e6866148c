"""Which column holds which variable, and when a column or variable left over is an error."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from bnet.data.dataset import Dataset
from bnet.data.spelling import Spellings
from bnet.errors import DataError, UnknownNameError, listing
from bnet.labels import Name, as_names

Columns = Name | Iterable[Name] | Mapping[Name, Name | None] | None
"""The only columns to use, or a mapping from some columns to their variables (None: leave out)."""


def paired_for_fitting(
    data: Dataset, variables: Spellings, columns: Columns, hidden: Collection[Name]
) -> dict[Name, int]:
    """The position of the column of each variable that is not hidden."""
    paired, spare = _paired(data, variables, columns)
    wanted = [variable for variable in variables.labels if variable not in hidden]
    if absent := [variable for variable in wanted if variable not in paired]:
        if lagged := [variable for variable in absent if "[t-" in str(variable)]:
            raise DataError(
                f"There is no column for {listing(lagged)}. Only fit and learn_temporal_structure "
                "take the rows of a frame as slices of time, and look back to earlier ones."
            )
        raise DataError(
            f"There is no column for {listing(absent)}. {_guesses(absent, spare)}"
            f"{data.description()} Pair them up with columns={{column: variable}}, or when fitting "
            "name the variables that are never observed in hidden=."
        )
    return {variable: paired[variable] for variable in wanted}


def paired_for_prediction(
    data: Dataset, variables: Spellings, columns: Columns, targets: Collection[Name]
) -> dict[Name, int]:
    """The position of the column of each variable that has one, the targets aside."""
    paired, spare = _paired(data, variables, columns)
    wanted = [variable for variable in variables.labels if variable not in targets]
    if spare and (absent := [variable for variable in wanted if variable not in paired]):
        raise DataError(
            f"{_misspelt(absent, spare)}{data.description()} List the columns to use in "
            "columns=[...], or rename them with columns={column: variable}."
        )
    return {variable: paired[variable] for variable in wanted if variable in paired}


def paired_by_name(
    columns: Sequence[Name], variables: Sequence[Name], target: Name, unused: Collection[Name] = ()
) -> dict[Name, int]:
    """`paired_for_prediction` for a classifier, which has no ``columns=`` to offer."""
    names = dict(enumerate(columns))
    paired, spare = _matched(columns, Spellings([*variables, target]), names, {})
    if spare and (
        absent := [
            variable for variable in variables if variable not in paired and variable not in unused
        ]
    ):
        raise DataError(f"{_misspelt(absent, spare)}Rename the columns, or drop them.")
    return paired


def _misspelt(absent: list[Name], spare: list[Name]) -> str:
    return (
        f"The columns {listing(spare)} match no variable, and the variables {listing(absent)} "
        f"have no column, so a name may be misspelt. {_guesses(absent, spare)}"
    )


def _paired(
    data: Dataset, variables: Spellings, columns: Columns
) -> tuple[dict[Name, int], list[Name]]:
    """The position of each variable's column, and the names of the columns left over."""
    names: Mapping[int, Name | None] = dict(enumerate(data.columns))
    chosen: Mapping[int, Name | None] = {}
    if isinstance(columns, Mapping):
        chosen = {data.position(column): variable for column, variable in columns.items()}
        names = {**names, **chosen}
    elif columns is not None:
        names = chosen = {data.position(column): column for column in as_names(columns)}
    return _matched(data.columns, variables, names, chosen)


def _matched(
    columns: Sequence[Name],
    variables: Spellings,
    names: Mapping[int, Name | None],
    chosen: Collection[int],
) -> tuple[dict[Name, int], list[Name]]:
    exact: dict[int, list[int]] = {}
    loose: dict[int, list[int]] = {}
    for position, name in names.items():
        if name is None:
            continue
        found = variables.matches(name)
        if not found and position in chosen:
            raise UnknownNameError.among(name, variables.labels, "a variable of the model")
        if len(found) > 1:
            raise DataError(
                f"The column {name!r} could be any of {listing(variables.labels[i] for i in found)}"
                ". Say which with columns={column: variable}."
            )
        if found:
            (exact if variables.exact(name) else loose).setdefault(found[0], []).append(position)

    paired = {}
    for index, positions in (loose | exact).items():
        positions = [position for position in positions if position in chosen] or positions
        if len(positions) > 1:
            raise DataError(
                f"Several columns could be {variables.labels[index]!r}: "
                f"{listing(columns[position] for position in positions)}. Keep one of them."
            )
        paired[variables.labels[index]] = positions[0]
    used = set(paired.values())
    return paired, [columns[p] for p, name in names.items() if not (name is None or p in used)]


def _guesses(absent: list[Name], spare: list[Name]) -> str:
    from difflib import get_close_matches

    by_text = {str(variable).casefold(): variable for variable in absent}
    return "".join(
        f"Is {column!r} meant to be {by_text[text]!r}? "
        for column in spare[:12]
        for text in get_close_matches(str(column).casefold(), by_text, n=1, cutoff=0.7)
    )
