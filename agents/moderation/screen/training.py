"""Train a scorer, and adopt it only if it beats the current one on rows that neither has seen."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import compress
from pathlib import Path

from handrail import InputError
from handrail.agents.moderation.screen.judgement import HIGH_FROM, Scene
from handrail.agents.moderation.screen.report import Tally, TrainingReport
from handrail.agents.moderation.screen.scorer import FORMAT, Scorer
from handrail.agents.moderation.screen.screen import MAX_TEXT_CHARS, Screen
from handrail.agents.moderation.screen.thresholds import (
    CLEAN_REJECTED_TARGET,
    FLAGGED_PASSED_TARGET,
    Scored,
    choose_thresholds,
)
from handrail.extending import missing_extra

MIN_ROWS_PER_LABEL = 20
MIN_NEW_ROWS = 20
MAX_ROWS = 200_000
MAX_TOTAL_CHARS = 10_000_000

_FOLDS = 10
_MIN_GAIN = 0.02
_NAMES = {False: "clean (label 0)", True: "flagged (label 1)"}


def train(samples: Iterable[tuple[str, int]], folder: Path) -> TrainingReport:
    """Learn from (text, label) pairs, where 1 is flagged and 0 is clean.

    It starts from nothing, so give it all the samples each time, old and new.
    """
    texts, labels, skipped = _usable(samples)
    _require_both_labels(labels)
    try:
        from handrail.agents.moderation.screen.fitting import Dataset, group_near_duplicates
    except ImportError as error:
        raise missing_extra("train", "Training") from error

    screen = Screen.load(folder)
    groups = group_near_duplicates(texts)
    folds = _deal_into_folds(groups, labels)
    dataset = Dataset(map(screen.featuriser.views, texts), labels)
    rule_risks = [screen.binding_risk(screen.matcher.find(text, Scene.COMMENT)) for text in texts]

    scored: dict[int, Scored] = {}
    for held, rest in folds:
        for row, score in zip(held, dataset.score(dataset.fit(rest), held), strict=True):
            scored[row] = Scored(labels[row], rule_risks[row], *score)
    risks = [0] * len(texts)
    for held, rest in folds:
        thresholds = choose_thresholds([scored[row] for row in rest])
        for row in held:
            risks[row] = scored[row].risk(thresholds)

    digests = list(map(_digest, texts, labels))
    new = _new_to(screen.scorer, digests, groups)
    candidate = Tally.of(compress(risks, new), compress(labels, new))
    current_risks = (judgement.risk_score for judgement in screen.judge_many(compress(texts, new)))
    current = Tally.of(current_risks, compress(labels, new), can_pass=screen.trained)
    adopted, summary = _decide(candidate, current, screen.trained)
    if adopted:
        fit = dataset.fit(list(range(len(texts))))
        Scorer(
            format=FORMAT,
            thresholds=choose_thresholds(list(scored.values())),
            bias=fit.bias,
            weights=dataset.weights(fit),
            trained_on=digests,
        ).save(folder)
    warnings = _warnings(labels, rule_risks, screen.scorer, digests)
    held_back = Tally.of(risks, labels)
    return TrainingReport(
        adopted, summary, len(texts), skipped, held_back, candidate, current, warnings
    )


def _usable(samples: Iterable[tuple[str, int]]) -> tuple[list[str], list[bool], int]:
    labels: dict[str, set[bool]] = {}
    number = characters = 0
    for number, (text, label) in enumerate(samples, 1):
        if not isinstance(text, str) or label not in (0, 1):
            raise InputError(f"Sample {number} needs a text, and a label of 0 or 1 ({label!r}).")
        if text.strip() and len(text) <= MAX_TEXT_CHARS:
            labels.setdefault(text.strip(), set()).add(bool(label))
            characters += len(text)
        if number > MAX_ROWS or characters > MAX_TOTAL_CHARS:
            raise InputError(
                f"Training takes at most {MAX_ROWS:,} rows and {MAX_TOTAL_CHARS:,} characters."
            )
    # Sorted, so that the order of the files doesn't change the scorer.
    texts = sorted(text for text, given in labels.items() if len(given) == 1)
    return texts, [True in labels[text] for text in texts], number - len(texts)


def _require_both_labels(labels: Iterable[bool]) -> None:
    counts = Counter(labels)
    if min(counts[False], counts[True]) < MIN_ROWS_PER_LABEL:
        raise InputError(
            f"Training needs at least {MIN_ROWS_PER_LABEL} different rows of each label, and got "
            f"{counts[False]} {_NAMES[False]} and {counts[True]} {_NAMES[True]}."
        )


def _deal_into_folds(
    groups: Sequence[int], labels: Sequence[bool]
) -> list[tuple[list[int], list[int]]]:
    """(held back, the rest) for each fold. Groups are dealt like cards, one label at a time."""
    label_of = dict(zip(groups, labels, strict=True))
    for label, name in _NAMES.items():
        if list(label_of.values()).count(label) < 2:
            raise InputError(
                f"The {name} rows are near-duplicates, of each other or of rows with the other "
                "label, so none can be held back: add different ones."
            )
    order = sorted(label_of, key=label_of.__getitem__)
    fold_of = {group: place % _FOLDS for place, group in enumerate(order)}
    folds = [fold_of[group] for group in groups]
    rows = range(len(groups))
    return [
        ([row for row in rows if folds[row] == fold], [row for row in rows if folds[row] != fold])
        for fold in sorted(set(folds))
    ]


def _new_to(scorer: Scorer | None, digests: Sequence[str], groups: Sequence[int]) -> list[bool]:
    """Which rows the scorer never saw, nor a near-duplicate. It looks perfect on the rest."""
    seen = set(scorer.trained_on if scorer else ())
    seen_groups = {group for group, digest in zip(groups, digests, strict=True) if digest in seen}
    return [group not in seen_groups for group in groups]


def _decide(candidate: Tally, current: Tally, has_scorer: bool) -> tuple[bool, str]:
    rows = candidate.clean + candidate.flagged
    if rows < MIN_NEW_ROWS:
        return False, (
            f"Not adopted: {rows} rows are new to the current scorer, "
            f"and a comparison needs {MIN_NEW_ROWS}."
        )
    rival = "the current scorer" if has_scorer else "the rules alone"
    costs = f"on {rows:,} held-back rows (cost {candidate.cost:,} against {current.cost:,})."
    if candidate.cost < (1 - _MIN_GAIN) * current.cost:
        return True, f"Adopted: it did better than {rival} {costs}"
    return False, f"Not adopted: it did not do clearly better than {rival} {costs}"


def _warnings(
    labels: Sequence[bool], rule_risks: Sequence[int], scorer: Scorer | None, digests: Sequence[str]
) -> tuple[str, ...]:
    warnings = [
        f"{labels.count(label)} {_NAMES[label]} rows are too few to keep mistakes on them "
        f"within {target:.1%}: that takes at least {round(3 / target):,}."
        for label, target in ((False, CLEAN_REJECTED_TARGET), (True, FLAGGED_PASSED_TARGET))
        if labels.count(label) < round(3 / target)
    ]
    pairs = zip(rule_risks, labels, strict=True)
    rejected = sum(risk >= HIGH_FROM and not flagged for risk, flagged in pairs)
    if rejected > CLEAN_REJECTED_TARGET * labels.count(False):
        warnings.append(f"The rules alone reject {rejected} clean rows, which no scorer can undo.")
    if scorer and (missing := len(set(scorer.trained_on) - set(digests))):
        warnings.append(
            f"{missing:,} rows that the current scorer learnt from are not among these samples, "
            "and a new scorer doesn't keep them."
        )
    return tuple(warnings)


def _digest(text: str, flagged: bool) -> str:
    data = f"{flagged:d}{text}".encode(errors="replace")
    return hashlib.blake2b(data, digest_size=6).hexdigest()
