"""The sort for kernels, since numba takes seconds to compile NumPy's."""

from bnet.arrays import Ints


def sort_descending(items: Ints, keys: Ints) -> None:
    """Sort in place by falling ``keys[item]``: Shell's sort, with Knuth's gaps 1, 4, 13, ...

    Up to nine items, which is the usual case, this is an insertion sort and ties keep their order.
    """
    gap = 1
    while 9 * gap < len(items):
        gap = 3 * gap + 1
    while gap > 0:
        for place in range(gap, len(items)):
            item = items[place]
            while place >= gap and keys[items[place - gap]] < keys[item]:
                items[place] = items[place - gap]
                place -= gap
            items[place] = item
        gap //= 3
