"""From a click in a real notebook to the next frame after the bars have changed."""

import random
import statistics
import tempfile
from pathlib import Path

from tests.benchmarks.harness import (
    arguments,
    data_folder,
    duration,
    print_header,
    print_row,
    real_network,
)
from tests.exploring.browser import notebook_page, python

CLICK = """async (button) => {
    const caption = button.closest(".bnet-explorer").querySelector(".caption");
    const watched = { childList: true };
    const shown = new Promise((done) => new MutationObserver(done).observe(caption, watched));
    const start = performance.now();
    button.click();
    await shown;
    await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    return (performance.now() - start) / 1000;
}"""
CELL = """import time, bnet
bnet.warmup(net := bnet.load({path!r}))
start = time.perf_counter()
widget = bnet.explore(net)
opening = time.perf_counter() - start
widget"""


def main():
    seed = arguments(__doc__).seed
    print_header("network", "opening", "a click, median of 20", "slowest")
    for name in ("alarm", "hepar2", "andes", "munin"):
        net = real_network(name)
        case = net.sample(1, seed=seed).iloc[0]
        cell = CELL.format(path=str(data_folder() / "networks" / f"{name}.bif.gz"))
        with tempfile.TemporaryDirectory() as folder, notebook_page(Path(folder), [cell]) as page:
            times = []
            for variable in random.Random(seed).sample(list(case.index), 20):
                state = net.states(variable).index(case[variable])
                button = page.locator(f".card[aria-label='{variable}'] button").nth(state)
                button.focus()
                times.append(button.evaluate(CLICK))
            opening = float(python(page, "print(opening)"))
        print_row(name, *map(duration, (opening, statistics.median(times), max(times))))


if __name__ == "__main__":
    main()
