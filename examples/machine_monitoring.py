"""Learn the hidden wear of some pumps from their logs, and watch one as its readings arrive."""

import bnet
from bnet import CPT, GaussianCPD, Previous

WEAR = ["sound", "worn"]


def pump(wearing, vibration, alarms):
    return bnet.TemporalNetwork(
        first=[CPT("wear", WEAR, [0.9, 0.1])],
        step=[
            CPT("wear", WEAR, wearing, parents=[Previous("wear")]),
            GaussianCPD("vibration", vibration, 1, parents=["wear"]),
            CPT("alarm", ["off", "on"], alarms, parents=["wear"]),
        ],
    )


truth = pump([[0.95, 0.05], [0.1, 0.9]], [2, 4], [[0.98, 0.02], [0.7, 0.3]])
logs = truth.sample(50, sequences=40, seed=0)
wear = logs.pop("wear")

# A rough guess says which state is which. The logs do the rest.
guess = pump([[0.8, 0.2], [0.2, 0.8]], [1, 5], [[0.9, 0.1], [0.5, 0.5]])
clock = {"by": "sequence", "time": "time"}
model = bnet.fit(guess, logs, hidden="wear", restarts=1, **clock)
print(model["wear"], model["vibration"], sep="\n\n")

path = model.most_probable(logs, "wear", **clock)["wear"]
print(f"\nThe most probable path is right on {(path == wear).mean():.0%} of the days.\n")

tracker = model.tracker()
for reading in [{"vibration": 2.1}, {"vibration": 3.4}, {}, {"vibration": 4.2, "alarm": "on"}]:
    tracker.update(reading)
    print(f"Day {tracker.slices}: worn with probability {tracker.query('wear')['worn']:.2f}")
