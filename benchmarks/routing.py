"""Measure the ranking on public tool catalogues.

    python benchmarks/routing.py DATA_DIR [SET...]

DATA_DIR holds a folder for each set, with tools.json and questions.jsonl. docs/routing.md
explains the figures.
"""

import argparse
import hashlib
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.sparse.csgraph import connected_components
from sklearn.feature_extraction.text import TfidfVectorizer

from handrail.evals.routing import Question, ToolSpec, read_questions, read_tools, route, summary
from handrail.runtime.embeddings import embedder_for
from handrail.tools.ranking import Embedder, Ranker, entry_for

TOP = 10
EXAMPLES = 5
NEAR_COPY = 0.7


class Remembering:
    """Each text is used several times here, and embedded once."""

    def __init__(self, embedder: Embedder) -> None:
        self.name = embedder.name
        self.prepare = embedder.prepare
        self._embedder = embedder
        self._known: dict[str, np.ndarray] = {}

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        if new := [text for text in dict.fromkeys(texts) if text not in self._known]:
            self._known.update(zip(new, self._embedder.embed(new), strict=True))
        return np.array([self._known[text] for text in texts])


def digest(question: Question) -> bytes:
    return hashlib.sha256(question.question.encode()).digest()


def split(questions: list[Question]) -> tuple[list[Question], list[Question]]:
    """Development and held-out parts. Near copies stay together, or examples would leak answers."""
    texts = [question.question for question in questions]
    grams = TfidfVectorizer(analyzer="char", ngram_range=(2, 4)).fit_transform(texts)
    _, groups = connected_components(grams @ grams.T >= NEAR_COPY)
    parts: tuple[list[Question], list[Question]] = ([], [])
    side: dict[int, int] = {}
    for group, question in zip(groups, questions, strict=True):
        parts[side.setdefault(group, digest(question)[1] % 2)].append(question)
    return parts


def examples_from(questions: list[Question]) -> list[Question]:
    taken: Counter[str] = Counter()
    examples = []
    for question in sorted(questions, key=digest):
        taken[question.tools[0]] += 1
        if taken[question.tools[0]] <= EXAMPLES:
            examples.append(question)
    return examples


def cpu_ms(tools: list[ToolSpec], questions: list[Question], embedder: Embedder | None) -> float:
    entries = [entry_for(tool.name, tool.description or "", tool.parameters) for tool in tools]
    ranker = Ranker(entries, embedder)
    ranker.rank("The first question builds the index.")
    started = time.process_time()
    for question in questions:
        ranker.rank(question.question)
    return (time.process_time() - started) * 1000 / len(questions)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("sets", nargs="*")
    arguments = parser.parse_args()
    local = embedder_for("local", None, None)
    assert local is not None
    embedder = Remembering(local)
    print("set | part | questions | words | hybrid | words, examples | hybrid, examples")
    for name in arguments.sets or sorted(
        p.parent.name for p in arguments.data.glob("*/tools.json")
    ):
        tools = read_tools(arguments.data / name / "tools.json")
        development, held_out = split(
            read_questions(arguments.data / name / "questions.jsonl", tools)
        )
        for part, scored, rest in (
            ("development", development, held_out),
            ("held-out", held_out, development),
        ):
            recalls = [
                f"{summary(route(tools, scored, examples, ranking, TOP))['recall']:.3f}"
                for examples in ([], examples_from(rest))
                for ranking in (None, embedder)
            ]
            print(name, part, len(scored), *recalls, sep=" | ", flush=True)
        sample = held_out[:50]
        print(
            f"  CPU ms a question: {cpu_ms(tools[:12], sample, None):.2f} by words for 12 tools, "
            f"{cpu_ms(tools, sample, None):.2f} for {len(tools)}, "
            f"{cpu_ms(tools[:12], sample, local):.0f} with the model"
        )


if __name__ == "__main__":
    main()
