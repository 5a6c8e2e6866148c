"""Which state of a cause or an effect means "absent", as far as the labels say."""

import re

from bnet.bins import Bins
from bnet.errors import ModelError, listing
from bnet.labels import Label, Name, States, state_index

_ABSENT = re.compile(r"0|-|n|no|none|never|false|off|absent|inactive|neg|negative|no[nt]?[ _-].+")
_PRESENT = re.compile(r"\+|y|yes|t|true|on|present|active|pos|positive")
_WEAK = re.compile(r"low|mild|normal|ok|healthy")


def named_absent(states: States) -> Label | None:
    """The one state that is named as absent or, of two, the other if one is named as present."""
    found = [state for state in states if _reads_as(_ABSENT, state)]
    if not found and len(states) == 2:
        found = [state for state in states if not _reads_as(_PRESENT, state)]
    return found[0] if len(found) == 1 else None


def is_absent_first(variable: Name, states: States, absent: Label | None) -> bool:
    """Whether graded states run up from the absent one, and not down to it."""
    if absent is None:
        absent = named_absent(states)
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
    absent = named_absent(states)
    named = [state for state in states if absent is not None and state != absent]
    alike = [state for state in states if repr(state) == repr(present)]
    if len(states) > 2 or len({*named, *alike}) != 1:
        raise ModelError(
            f"One number does not say in which of {listing(states)} {parent!r} causes "
            f"{variable!r}. Give a chance for each active state: {{{parent!r}: {{state: chance}}}}."
        )
    return (named or alike)[0]


def _seem_to_rise(states: States) -> bool:
    if isinstance(states, Bins):
        return states.edges[0] < states.edges[-1]
    first, last = states[0], states[-1]
    if isinstance(first, int) and isinstance(last, int):
        return first < last
    return _reads_as(_WEAK, first) or _reads_as(_ABSENT, first)


def _reads_as(words: re.Pattern[str], state: Label) -> bool:
    return bool(words.fullmatch(str(state).strip().casefold()))
