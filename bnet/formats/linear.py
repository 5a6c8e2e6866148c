"""Linear Gaussian nodes as formulas, such as ``2 + 0.5 * x + Normal(0, 3)``. Nothing is run."""

import re
from collections.abc import Collection, Iterable
from math import hypot

from bnet.labels import Name

_TOKEN = re.compile(r"(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][-+]?[0-9]++)?|[^\s()*/+,^-]++|\S")
_CONSTANT = ""

Terms = dict[str | int, float]
"""What multiplies the constant, each parent, and each standard normal noise, which has a number."""


def parameters(formula: str, parents: Iterable[str]) -> list[float]:
    """The intercept, the standard deviation and each parent's coefficient, or a `ValueError`."""
    slopes = dict.fromkeys(parents, 0.0)
    parser = _Parser(formula, slopes)
    try:
        terms = parser.sum()
    except RecursionError:
        raise ValueError("it is nested too deep") from None
    parser.need("")
    std = hypot(*(value for key, value in terms.items() if isinstance(key, int)))
    return [terms.get(_CONSTANT, 0.0), std, *(terms.get(parent, 0.0) for parent in slopes)]


def mean(intercept: float, slopes: Iterable[float], parents: Iterable[Name]) -> str:
    """The formula of a mean, with the digits that give back the same doubles."""
    terms = zip(slopes, parents, strict=True)
    return repr(intercept) + "".join(f" {'+-'[b < 0]} {abs(b)!r} * {name}" for b, name in terms)


class _Parser:
    """Recursive descent over sums, products with a constant, and ``Normal(mean, std)``."""

    def __init__(self, formula: str, parents: Collection[str]) -> None:
        self._tokens, self._parents = ["", *reversed(_TOKEN.findall(formula))], parents

    def need(self, token: str) -> None:
        if (found := self._tokens.pop()) != token:
            raise _unexpected(found)

    def sum(self) -> Terms:
        terms = self._product()
        while self._tokens[-1] in ("+", "-"):  # The sign belongs to the next factor.
            for key, value in self._product().items():
                terms[key] = terms.get(key, 0.0) + value
        return terms

    def _product(self) -> Terms:
        terms, scale = self._factor(), 1.0
        while self._tokens[-1] in ("*", "/"):
            operator, other = self._tokens.pop(), self._factor()
            if operator == "*" and terms.keys() == {_CONSTANT}:
                terms, other = other, terms
            if other.keys() != {_CONSTANT}:
                raise ValueError("it multiplies or divides by a variable")
            if operator == "/" and not other[_CONSTANT]:
                raise ValueError("it divides by zero")
            scale = scale * other[_CONSTANT] if operator == "*" else scale / other[_CONSTANT]
        return {key: scale * value for key, value in terms.items()}

    def _factor(self) -> Terms:
        token = self._tokens.pop()
        if token in ("+", "-"):
            return {key: -v if token == "-" else v for key, v in self._factor().items()}
        if token == "(":
            terms = self.sum()
            self.need(")")
            return terms
        if token.lower() == "normal" and self._tokens[-1] == "(":
            return self._normal()
        if token in self._parents:
            return {token: 1.0}
        try:
            return {_CONSTANT: float(token)}
        except ValueError:
            raise _unexpected(token) from None

    def _normal(self) -> Terms:
        self.need("(")
        terms = self.sum()
        self.need(",")
        std = self.sum()
        self.need(")")
        if std.keys() != {_CONSTANT} or std[_CONSTANT] < 0:
            raise ValueError("its standard deviation is not a positive constant")
        return terms | {len(self._tokens): std[_CONSTANT]}


def _unexpected(token: str) -> ValueError:
    return ValueError(f"it has {token[:40]!r}" if token else "it ends too soon")
