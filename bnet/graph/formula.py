"""Formulas over a joint distribution: sums, products and ratios of its conditionals."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from bnet.labels import Name


class Conditional(NamedTuple):
    """P(variable | given)."""

    variable: Name
    given: tuple[Name, ...]


class Sum(NamedTuple):
    """A formula, summed over the values of some variables."""

    over: tuple[Name, ...]
    body: "Formula"


Term = Conditional | Sum


class Formula(NamedTuple):
    """The product of the terms `above`, divided by that of those `below`."""

    above: tuple[Term, ...] = ()
    below: tuple[Term, ...] = ()


def product(factors: Iterable[Formula], divisors: Iterable[Formula] = ()) -> Formula:
    """A product or a ratio, in which what is both above and below cancels."""
    powers: Counter[Term] = Counter()
    for formulas, sign in (factors, 1), (divisors, -1):
        for formula in formulas:
            for term in formula.above:
                powers[term] += sign
            for term in formula.below:
                powers[term] -= sign
    return Formula(tuple((+powers).elements()), tuple((-powers).elements()))


def summed(formula: Formula, variables: Iterable[Name]) -> Formula:
    """A formula summed over some of its variables, which are given parents first."""
    for variable in reversed(list(variables)):
        inside = Formula(*(tuple(t for t in terms if variable in free(t)) for terms in formula))
        formula = product([formula, _sum_of(inside, variable)], [inside])
    return formula


def _sum_of(formula: Formula, variable: Name) -> Formula:
    match formula:
        case Formula([Conditional(own, _)], []) if own == variable:
            return Formula()
        case Formula([Sum(over, body)], []):
            # The other order of summing may let a distribution sum to 1.
            inner = summed(body, [variable])
            if all(variable not in term.over for term in inner.above if isinstance(term, Sum)):
                return summed(inner, over)
            return Formula((Sum((variable, *over), body),))
    return Formula((Sum((variable,), formula),))


def free(term: Term | Formula) -> set[Name]:
    """The variables on whose values something depends."""
    if isinstance(term, Conditional):
        return {term.variable, *term.given}
    if isinstance(term, Sum):
        return free(term.body).difference(term.over)
    return set().union(*map(free, (*term.above, *term.below)))


def conditionals(formula: Formula) -> Iterator[Conditional]:
    """Every conditional in a formula, however deep."""
    for term in (*formula.above, *formula.below):
        yield from [term] if isinstance(term, Conditional) else conditionals(term.body)


def variables_in(formula: Formula) -> set[Name]:
    """Every variable in a formula, summed or not."""
    return set().union(*map(free, conditionals(formula)))


def spelled(formula: Formula, names: Mapping[Name, str]) -> str:
    """A formula as text. A variable of a sum gets a prime if `names` has it already."""
    above, below = (_spelled_product(terms, names) for terms in formula)
    return f"({above}) / ({below})" if formula.below else above


def _spelled_product(terms: tuple[Term, ...], names: Mapping[Name, str]) -> str:
    words, sums = [], [term for term in terms if isinstance(term, Sum)]
    for variable, given in (term for term in terms if isinstance(term, Conditional)):
        condition = f" | {', '.join(names[each] for each in given)}" * bool(given)
        words.append(f"P({names[variable]}{condition})")
    for over, body in sums:
        bound = {each: f"{names[each]}'" if each in names else str(each) for each in over}
        text = f"sum_{{{', '.join(bound.values())}}} {spelled(body, {**names, **bound})}"
        words.append(f"[{text}]" if len(sums) > 1 else text)
    return " ".join(words) or "1"
