"""The errors that bnet raises. Each derives from `BnetError` and from the built-in that fits."""

from collections.abc import Collection, Iterable
from itertools import islice
from numbers import Real
from typing import Any, Self


class BnetError(Exception):
    """The base of every error that bnet raises on purpose."""


class ModelError(BnetError, ValueError):
    """A graph, table or network is not valid, or cannot be used in the way asked."""


class FarEvidenceError(ModelError):
    """A number lies so far from what a network expects that double precision cannot weigh it."""


class UnknownNameError(BnetError, KeyError, ValueError):
    """A variable, state or option is not one of those declared."""

    def __str__(self) -> str:
        # KeyError would print the message in quotes.
        return Exception.__str__(self)

    @classmethod
    def among(cls, name: object, known: Iterable[object], what: str, *, lists: bool = True) -> Self:
        """The error for a `name` that is not `what` ("a state of 'rain'"), with the nearest.

        If `known` has `titles`, as a network does, a near title counts as a near name. If none is
        near, it `lists` them all.
        """
        from difflib import get_close_matches

        titles: dict[object, str] = getattr(known, "titles", {})
        known, wanted = list(known), str(name).casefold()
        by_text = {str(each).casefold(): each for each in known}
        by_text = {title.casefold(): each for each, title in titles.items()} | by_text
        nearest = [each for each, title in titles.items() if title.casefold() == wanted][:3]
        nearest = nearest or [by_text[text] for text in get_close_matches(wanted, by_text)]
        if nearest:
            hints = (
                f"{each!r} (titled {titles[each]!r})" if each in titles else repr(each)
                for each in dict.fromkeys(nearest)
            )
            return cls(f"{name!r} is not {what}. Did you mean {' or '.join(hints)}?")
        choices = f" Choose from: {listing(known)}." if lists else ""
        return cls(f"{name!r} is not {what}.{choices}")


class ImpossibleEvidenceError(BnetError, ValueError):
    """The evidence has probability zero, so nothing can be concluded from it."""


class TooLargeError(BnetError, MemoryError):
    """A question needs more memory or arithmetic than `bnet.limits` allows."""


class UnprovedError(TooLargeError):
    """The limits ran out before an explanation was proved to be the most probable.

    `best` is the best assignment found, if any was. No assignment has a `log_joint` above
    `log_bound`.
    """

    def __init__(self, best: Any, log_bound: float) -> None:
        super().__init__(best, log_bound)
        self.best, self.log_bound = best, log_bound

    def __str__(self) -> str:
        found = "No possible assignment was found"
        if self.best is not None:
            found = f"This error's .best has the log joint {self.best.log_joint:.6g}"
        return (
            f"The most probable explanation was not proved within the limits. {found}, and none is "
            f"above {self.log_bound:.6g}. Allow more operations with bnet.limits."
        )


class DataError(BnetError, ValueError):
    """A data frame cannot be read in the way asked."""


class FormatError(BnetError, ValueError):
    """A file cannot be read, or a network cannot be written, in a format."""


def checked_count(count: Any, name: str, least: int) -> int:
    """An argument that is a number of things, which may be written as ``1e6``."""
    is_number = isinstance(count, Real) and not isinstance(count, bool)
    if not is_number or count % 1 or count < least:
        raise ModelError(f"{name} must be a whole number of at least {least}, not {count!r}.")
    if count > 1e100:
        raise TooLargeError(f"{name} is over 1e100, which no computer can count to. Ask for fewer.")
    return int(count)


def check_option(option: object, known: Collection[str], what: str) -> None:
    """Refuse an argument that is not one of the `known` words for `what` ("a score")."""
    if not isinstance(option, str) or option not in known:
        raise UnknownNameError.among(option, known, what)


def listing(items: Iterable[object], most: int = 12) -> str:
    """The first few items, for a message: ``'a', 'b' and 3 more``."""
    remaining = iter(items)
    shown = ", ".join(map(repr, islice(remaining, most)))
    hidden = sum(1 for _ in remaining)
    return f"{shown} and {hidden:,} more" if hidden else shown or "(none)"


def counted(number: int, noun: str) -> str:
    """A number of things, for a message: ``1 edge``, ``1,200 edges``."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
