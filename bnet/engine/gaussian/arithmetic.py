"""Arithmetic that loses no digits: sums and products with their errors, and Givens rotations."""

from math import hypot, sqrt

from bnet.arrays import Floats

_ROUNDING = 1e-15
_SPLITTER = 2.0**27 + 1  # Veltkamp's, which cuts a double into two halves


def exact_sum(a: float, b: float) -> tuple[float, float]:
    """The rounded sum and its error: Knuth's TwoSum."""
    total = a + b
    share = total - a
    return total, (a - (total - share)) + (b - share)


def exact_product(a: float, b: float) -> tuple[float, float]:
    """The rounded product and its error: Dekker's TwoProduct."""
    a_high, b_high = _SPLITTER * a - (_SPLITTER * a - a), _SPLITTER * b - (_SPLITTER * b - b)
    a_low, b_low, product = a - a_high, b - b_high, a * b
    return product, ((a_high * b_high - product) + a_high * b_low + a_low * b_high) + a_low * b_low


def absorb(front: Floats, row: Floats, table: Floats) -> None:
    """Merge a row into a triangle by Givens rotations. Its residuals lower the log `table`."""
    width = len(front)
    for column in range(width):
        if row[column] == 0:
            continue
        pivot = front[column]
        if pivot[column] == 0:
            for at in range(column, len(row)):
                pivot[at] = row[at]
            return
        length = sqrt(pivot[column] * pivot[column] + row[column] * row[column])
        if not 1e-140 < length < 1e140:
            length = hypot(pivot[column], row[column])  # Slower, but its squares cannot overflow.
        cosine, sine = pivot[column] / length, row[column] / length
        pivot[column] = length
        for at in range(column + 1, width):
            kept, left = cosine * row[at], cosine * row[at] - sine * pivot[at]
            pivot[at] = cosine * pivot[at] + sine * row[at]
            # What rounding leaves of two precise, collinear rows would pass for information.
            row[at] = 0.0 if abs(left) < _ROUNDING * abs(kept) else left
        upper, lower = pivot[width:], row[width:]
        for at in range(len(table)):
            above, below = upper[at], lower[at]
            upper[at], lower[at] = cosine * above + sine * below, cosine * below - sine * above
    for at in range(len(table)):
        table[at] -= 0.5 * row[width + at] * row[width + at]
