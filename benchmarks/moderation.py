"""Accuracy and speed of the model-free moderation layer, beside TF-IDF and logistic regression.

    python benchmarks/moderation.py DATA [--only untrained|trained|speed] [--test OTHER_DATA]

DATA holds one JSONL file of {text, label} for each set. Without --test, every row is judged once,
by a screen that was trained on the other folds; near-duplicates share a fold.
"""

import argparse
import json
import random
import string
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, cross_val_predict
from sklearn.pipeline import make_pipeline

from handrail.agents.moderation.screen import Screen, Tally, Triage, train
from handrail.agents.moderation.screen.fitting import group_near_duplicates

APART = "zh_cold"  # offensive speech, which is another task than spam
GENERATED_WORDS = 60_000


class Row(NamedTuple):
    text: str
    flagged: bool
    source: str


def read(folder: Path) -> list[Row]:
    rows = [
        Row(record["text"], bool(record["label"]), path.stem)
        for path in sorted(folder.glob("*.jsonl"))
        for record in map(json.loads, path.read_bytes().splitlines())
    ]
    if not rows:
        raise SystemExit(f"{folder} holds no JSONL rows.")
    return rows


def untrained(rows: list[Row]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        screen = Screen.load(Path(folder))
    counts: dict[str, Counter[Triage]] = {}
    for row in rows:
        source = "reviews" if row.source.startswith("zh_clean") else row.source
        name = f"{source}, {'flagged' if row.flagged else 'clean'}"
        counts.setdefault(name, Counter())[screen.judge(row.text).outcome] += 1
    for name, count in sorted(counts.items()):
        rejected, total = count[Triage.REJECT], count.total()
        held = rejected + count[Triage.GREY]
        print(
            f"untrained, {name}: of {total}, rejected {rejected} ({rejected / total:.2%}), "
            f"held {held} ({held / total:.2%})"
        )


def splits(rows: list[Row], folds: int, seed: int) -> Iterator[tuple[list[Row], list[Row]]]:
    groups = group_near_duplicates([row.text for row in rows])
    for fit, held in GroupKFold(folds, shuffle=True, random_state=seed).split(rows, groups=groups):
        yield [rows[i] for i in fit], [rows[i] for i in held]


def baseline(longest_run: int = 3) -> Any:
    return make_pipeline(
        TfidfVectorizer(analyzer="char", ngram_range=(1, longest_run), min_df=2, sublinear_tf=True),
        LogisticRegression(C=10, solver="liblinear", dual=True, random_state=0),
    )


def baseline_risks(fit: list[Row], held: list[Row]) -> list[int]:
    """With thresholds set at the two targets by cross-validation, and no margin."""
    texts, labels = [row.text for row in fit], np.array([row.flagged for row in fit])
    folds = list(GroupKFold(3).split(texts, groups=group_near_duplicates(texts)))
    scores = cross_val_predict(baseline(), texts, labels, cv=folds, method="decision_function")
    low, high = np.quantile(scores[labels], 0.01), np.quantile(scores[~labels], 0.997)
    scores = baseline().fit(texts, labels).decision_function([row.text for row in held])
    return [100 if score > high else 0 if score < low else 50 for score in scores]


def screen_risks(fit: list[Row], held: list[Row]) -> list[int]:
    with tempfile.TemporaryDirectory() as folder:
        train([(row.text, row.flagged) for row in fit], Path(folder))
        screen = Screen.load(Path(folder))
    # Where no scorer was adopted, what the rules leave is undecided, not passed.
    judgements = screen.judge_many(row.text for row in held)
    return [50 if j.outcome is Triage.UNVOUCHED else j.risk_score for j in judgements]


def trained(name: str, pairs: list[tuple[list[Row], list[Row]]]) -> None:
    rows = [row for _, held in pairs for row in held]
    risks = [risk for pair in pairs for risk in screen_risks(*pair)]
    print(f"trained, {name}: {Tally.of(risks, [row.flagged for row in rows])}")
    for source in sorted({row.source for row in rows} - {name}):
        own = [i for i, row in enumerate(rows) if row.source == source]
        print(f"  {source}: {Tally.of([risks[i] for i in own], [rows[i].flagged for i in own])}")
    risks = [risk for pair in pairs for risk in baseline_risks(*pair)]
    print(f"baseline, {name}: {Tally.of(risks, [row.flagged for row in rows])}", flush=True)


def generated_words(texts: list[str]) -> set[str]:
    """Made of characters that the texts use, so that the automaton has partial matches to walk."""
    chance = random.Random(0)
    han = sorted({char for text in texts for char in text if "\u4e00" <= char <= "\u9fff"})
    words: set[str] = set()
    while len(words) < GENERATED_WORDS:
        if chance.random() < 0.8:
            words.add("".join(chance.choices(han, k=chance.randint(2, 5))))
        else:
            words.add("".join(chance.choices(string.ascii_lowercase, k=chance.randint(4, 10))))
    return words


def cpu_seconds(work: Callable[[], object]) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started


def speed(rows: list[Row]) -> None:
    texts, labels = [row.text for row in rows], [row.flagged for row in rows]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        training = cpu_seconds(lambda: train(zip(texts, labels, strict=True), folder))
        (folder / "words").mkdir()
        (folder / "words/generated.txt").write_text("\n".join(generated_words(texts)), "utf-8")
        loading = cpu_seconds(lambda: Screen.load(folder))
        both = Screen.load(folder)
        (folder / "scorer.json").unlink()
        rules = Screen.load(folder)
    print(f"CPU seconds: {training:.0f} to train on {len(texts)} rows, {loading:.1f} to load")
    runs: dict[str, Callable[[], object]] = {
        "rules": lambda: list(rules.judge_many(texts)),
        "rules and scorer": lambda: list(both.judge_many(texts)),
    }
    for longest in (2, 3):
        model = baseline(longest).fit(texts, labels)
        runs[f"baseline, runs of 1-{longest}"] = partial(model.predict_proba, texts)
    rounds = [{name: cpu_seconds(run) for name, run in runs.items()} for _ in range(5)]
    for name in runs:
        print(f"{name}: {len(texts) / min(r[name] for r in rounds):,.0f} texts a CPU second")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--test", type=Path, help="train on all of DATA, and measure on this")
    parser.add_argument("--only", choices=["untrained", "trained", "speed"])
    parser.add_argument("--folds", type=int, default=5)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    rows = read(options.data)
    test = read(options.test) if options.test else None

    if options.only in (None, "untrained"):
        untrained(test or rows)
    if options.only in (None, "trained"):
        for name, apart in (("pooled", False), (APART, True)):
            fit = [row for row in rows if (row.source == APART) == apart]
            held = [row for row in test or () if (row.source == APART) == apart]
            if fit and held:
                trained(name, [(fit, held)])
            elif fit and not test:
                trained(name, list(splits(fit, options.folds, options.seed)))
    if options.only in (None, "speed"):
        speed([row for row in rows if row.source != APART])


if __name__ == "__main__":
    main()
