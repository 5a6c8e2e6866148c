"""Log loss and calibration on real tables with default settings, beside scikit-learn's models.

The folder holds a CSV file for each table, and an index.json that gives each one's target.
"""

import json
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import bnet
from tests.benchmarks.harness import (
    arguments,
    data_folder,
    duration,
    one_thread,
    print_header,
    print_row,
)

HELD_OUT = 0.3
CALIBRATION_BINS = 10


def splits(folder, seed):
    """Each table's name, its target, and its rows for training and for testing."""
    for name, entry in json.loads((folder / "index.json").read_text()).items():
        if (target := entry["target"]) is not None:
            frame = pd.read_csv(next(folder.glob(f"{name}.csv*"))).dropna(subset=target)
            parts = train_test_split(
                frame, test_size=HELD_OUT, stratify=frame[target], random_state=seed
            )
            yield name, target, *parts


def network(train, test, target):
    net = bnet.fit(bnet.learn_structure(train), train)
    return net.predict_proba(test, target, unknown="missing")


def classifier(make):
    def predictions(train, test, target):
        model = make().fit(train.drop(columns=target), train[target])
        return pd.DataFrame(model.predict_proba(test.drop(columns=target)), columns=model.classes_)

    return predictions


def encoded(model, numbers):
    labels = OneHotEncoder(handle_unknown="ignore", sparse_output=False, max_categories=100)
    columns = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")), remainder=labels
    )
    return make_pipeline(columns, model)


def logistic():
    numbers = make_pipeline(SimpleImputer(), StandardScaler())
    return encoded(LogisticRegression(max_iter=1000), numbers)


def boosting():
    model = HistGradientBoostingClassifier(early_stopping=True, random_state=0)
    return encoded(model, "passthrough")


MODELS = {
    "Base rate": classifier(DummyClassifier),
    "Logistic": classifier(logistic),
    "Boosting": classifier(boosting),
    "Network": network,
    "NaiveBayes": classifier(lambda: bnet.NaiveBayes()),
    "NetworkClassifier": classifier(lambda: bnet.NetworkClassifier()),
}


def judged(probabilities, truth):
    """The log loss, and the mean gap between confidence and accuracy in bins of equal size."""
    table, codes = probabilities.to_numpy(), probabilities.columns.get_indexer(truth)
    loss = -np.log(table[np.arange(len(table)), codes].clip(1e-15)).mean()
    confidence = table.max(axis=1)
    gaps = (confidence - (table.argmax(axis=1) == codes))[np.argsort(confidence, kind="stable")]
    return loss, sum(abs(part.sum()) for part in np.array_split(gaps, CALIBRATION_BINS)) / len(gaps)


def main():
    options = arguments(__doc__, folder="")
    folder = Path(options.folder or data_folder() / "tables")
    warnings.simplefilter("ignore", UserWarning)
    bnet.warmup()
    print_header("Log loss", *MODELS)
    results = []
    with one_thread():
        for name, target, train, test in splits(folder, options.seed):
            results.append([])
            for model in MODELS.values():
                start = time.process_time()
                scores = judged(model(train, test, target), test[target])
                results[-1].append([*scores, time.process_time() - start])
            print_row(name, *(f"{loss:.3f}" for loss, _, _ in results[-1]))
    losses, errors, seconds = np.array(results).T
    means, worst = np.exp(np.log(losses / losses[1]).mean(axis=1)), (losses / losses[0]).max(axis=1)
    print_row("Geometric mean, over logistic", *(f"{each:.2f}" for each in means))
    print_row("Worst, over the base rate", *(f"{each:.2f}" for each in worst))
    print_row("Mean calibration error", *(f"{each:.3f}" for each in errors.mean(axis=1)))
    print_row("Time for all", *map(duration, seconds.sum(axis=1)))


if __name__ == "__main__":
    main()
