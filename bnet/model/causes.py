"""How the arguments of a noisy-MAX node are read.

The labels say which state means "absent", and which row of an effect goes with which state of its
cause.
"""

import re

import numpy as np

from bnet.arrays import Floats
from bnet.bins import Bins
from bnet.errors import ModelError, UnknownNameError, listing
from bnet.labels import Label, Name, States, state_index
from bnet.model.node import check_size

_ABSENT = re.compile(r"0|-|n|no|none|never|false|off|absent|inactive|neg|negative|no[nt]?[ _-].+")
_PRESENT = re.compile(r"\+|y|yes|t|true|on|present|active|pos|positive")
_WEAK = re.compile(r"low|mild|normal|ok|healthy")


def is_absent_first(variable: Name, states: States, absent: Label | None) -> bool:
    """Whether graded states run up from the absent one, and not down to it."""
    if absent is None:
        absent = _named_absent(states)
    if absent is not None:
        position = state_index(variable, states, absent)
        if position in (0, len(states) - 1):
            return position < len(states) - 1
    elif len(states) == 1 or not _seem_to_rise(states):
        return False
    raise ModelError(
        f"The states of {variable!r}, {listing(states)}, must be in order of strength, with the "
        "one that means absent first or last. Name that one with absent=."
    )


def active_state(variable: Name, present: Label, parent: Name, states: States) -> Label:
    """The state of a parent in which one bare chance brings about a variable's `present` state."""
    absent = _named_absent(states)
    named = [state for state in states if absent is not None and state != absent]
    alike = [state for state in states if repr(state) == repr(present)]
    if len(states) > 2 or len({*named, *alike}) != 1:
        raise ModelError(
            f"One number does not say in which of {listing(states)} {parent!r} causes "
            f"{variable!r}. Give a chance for each active state: {{{parent!r}: {{state: chance}}}}."
        )
    return (named or alike)[0]


def present_and_absent(variable: Name, states: States, present: Label | None) -> States:
    """The two states of a noisy-OR, with the one that its causes bring about first."""
    if len(states) != 2:
        raise ModelError(f"A noisy-OR has two states, but {variable!r} has {listing(states)}.")
    if present is not None:
        return states[::-1] if state_index(variable, states, present) else states
    if (absent := _named_absent(states)) is None:
        raise ModelError(
            f"Which of {listing(states)} do the causes of {variable!r} bring about? "
            "Name it with present=."
        )
    return states if states.index(absent) else states[::-1]


def effect_in_order(
    variable: Name,
    parent: Name,
    effect: Floats,
    listed: States | None,
    declared: States,
    no_effect: Floats,
) -> Floats:
    """An effect with a row for each `declared` state of its parent, from those for some `listed`.

    Rows that were given without labels are in the declared order already.
    """
    if listed is None:
        if len(effect) != len(declared):
            raise ModelError(
                f"The effect of {parent!r} on {variable!r} needs a row for each of "
                f"{listing(declared)}, but has {len(effect)}."
            )
        return effect
    check_size(variable, 16 * len(declared) * len(no_effect))
    rows = np.tile(no_effect, (len(declared), 1))
    try:
        rows[[state_index(parent, declared, state) for state in listed]] = effect
    except UnknownNameError as error:
        raise ModelError(f"Among the causes of {variable!r}: {error}") from None
    return rows


def _named_absent(states: States) -> Label | None:
    """The one state that is named as absent or, of two, the other if one is named as present."""
    found = [state for state in states if _reads_as(_ABSENT, state)]
    if not found and len(states) == 2:
        found = [state for state in states if not _reads_as(_PRESENT, state)]
    return found[0] if len(found) == 1 else None


def _seem_to_rise(states: States) -> bool:
    if isinstance(states, Bins):
        return states.edges[0] < states.edges[-1]
    first, last = states[0], states[-1]
    if isinstance(first, int) and isinstance(last, int):
        return first < last
    return _reads_as(_WEAK, first) or _reads_as(_ABSENT, first)


def _reads_as(words: re.Pattern[str], state: Label) -> bool:
    return bool(words.fullmatch(str(state).strip().casefold()))
