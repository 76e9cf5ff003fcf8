"""Combine the rules and the scorer into one judgement."""

import hashlib
import threading
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import Self

from handrail import InputError
from handrail.agents.moderation.reasons import Reason, in_chinese
from handrail.agents.moderation.screen.features import Featuriser
from handrail.agents.moderation.screen.judgement import (
    HIGH_FROM,
    Hit,
    Judgement,
    Level,
    Scene,
    Triage,
    level_of,
)
from handrail.agents.moderation.screen.matcher import Matcher
from handrail.agents.moderation.screen.normaliser import Normaliser
from handrail.agents.moderation.screen.rulebook import Rulebook, files_of, load_rulebook
from handrail.agents.moderation.screen.scorer import FILE_NAME, Scorer
from handrail.agents.moderation.settings import folder_in
from handrail.extending import require_extra

MAX_TEXT_CHARS = 20_000

_MAX_QUOTE_CHARS = 40
_SCENES = {scene.value: scene for scene in Scene}
_NO_HIT = Judgement(Triage.UNVOUCHED, 0, (), ())
_TRIAGE = {Level.HIGH: Triage.REJECT, Level.MEDIUM: Triage.GREY}
_SCORER_SAYS = {Level.HIGH: Reason.SCORER_HIGH, Level.MEDIUM: Reason.SCORER_UNSURE}
_loading = threading.Lock()  # a long word list takes seconds, and once is enough


class Screen:
    """The shipped rules, with a folder's rules, word lists and scorer, if it has any."""

    def __init__(self, rulebook: Rulebook, scorer: Scorer | None, version: str) -> None:
        require_extra("moderation", "Screening content", "confusable_homoglyphs", "opencc", "re2")
        normaliser = Normaliser()
        self.matcher, self.featuriser = Matcher(rulebook, normaliser), Featuriser(normaliser)
        self.scorer, self.version = scorer, version
        self._chinese = {rule.reason: rule.reason_zh for rule in rulebook.rules if rule.reason_zh}

    @classmethod
    def load(cls, folder: Path) -> Self:
        """The screen's `version` is a digest of the files that it was loaded from."""
        rulebook, scorer, digest = load_rulebook(folder), Scorer.load(folder), hashlib.sha256()
        for path in _files(folder):
            digest.update(path.name.encode(errors="replace") + path.read_bytes())
        return cls(rulebook, scorer, digest.hexdigest()[:8])

    @property
    def trained(self) -> bool:
        return self.scorer is not None

    def judge(self, text: str, scene: Scene | str = Scene.COMMENT) -> Judgement:
        scene = scene_named(scene)
        if len(text) > MAX_TEXT_CHARS:
            raise InputError(
                f"The text has {len(text):,} characters, and the limit is {MAX_TEXT_CHARS:,}."
            )
        hits = self.matcher.find(text, scene)
        if self.scorer is None:
            if not hits:
                return _NO_HIT
            risk = _rule_risk(hits)
            triage = _TRIAGE.get(level_of(risk), Triage.UNVOUCHED)
            return Judgement(triage, risk, hits, self._reasons(hits))

        learnt = self.scorer.risk(self.featuriser.views(text)) if text.strip() else 0
        if scene is Scene.PRODUCT:
            # Samples carry no scene, and an honest listing reads like the adverts among them.
            learnt = min(learnt, HIGH_FROM - 1)
        reasons, binding = self._reasons(hits), self.binding_risk(hits)
        if says := _SCORER_SAYS.get(level_of(learnt)):
            reasons += (says(risk=learnt),)
        level = level_of(risk := max(learnt, binding))
        by_scorer = level is Level.LOW or level is not level_of(binding)
        return Judgement(_TRIAGE.get(level, Triage.PASS), risk, hits, reasons, by_scorer)

    def judge_many(
        self, texts: Iterable[str], scene: Scene | str = Scene.COMMENT
    ) -> Iterator[Judgement]:
        """Judge each text in turn. To go on after one that is too long, use `judge` instead."""
        scene = scene_named(scene)
        return (self.judge(text, scene) for text in texts)

    def binding_risk(self, hits: tuple[Hit, ...]) -> int:
        """The risk that no scorer may lower: that of the rules which are not advisory."""
        return _rule_risk(hit for hit in hits if not self.matcher.rules[hit.rule_id].advisory)

    def translated(self, reasons: Iterable[str], language: str) -> list[str]:
        return [in_chinese(each, self._chinese) if language == "zh" else each for each in reasons]

    def _reasons(self, hits: tuple[Hit, ...]) -> tuple[str, ...]:
        """One reason for each rule, the heaviest first."""
        reasons: dict[str, str] = {}
        for hit in sorted(hits, key=lambda hit: -hit.weight):
            if hit.rule_id not in reasons:
                quote = hit.text[:_MAX_QUOTE_CHARS]
                if not quote.isprintable():
                    quote = "".join(filter(str.isprintable, " ".join(quote.split())))
                reasons[hit.rule_id] = f'{self.matcher.rules[hit.rule_id].reason}: "{quote}"'
        return tuple(reasons.values())


def screen_in(home: Path) -> Screen:
    """The screen for a data folder, loaded again whenever one of its files changes."""
    folder = folder_in(home)
    with _loading:
        stats = ((path, path.stat()) for path in _files(folder))
        return _loaded(folder, tuple((path, s.st_mtime_ns, s.st_size) for path, s in stats))


@lru_cache(maxsize=1)
def _loaded(folder: Path, state_of_files: object) -> Screen:
    return Screen.load(folder)


def _files(folder: Path) -> list[Path]:
    """Outcomes store a digest of these files, so their order is fixed."""
    rules, allowed, own_rules, words = files_of(folder)
    return [*rules, *allowed, *own_rules, *folder.glob(FILE_NAME), *words]


def _rule_risk(hits: Iterable[Hit]) -> int:
    """Each rule counts once, and takes its share of what is left below 100."""
    left = 100.0
    for weight in {hit.rule_id: hit.weight for hit in hits}.values():
        left *= 1 - weight / 100
    return round(100 - left)


def scene_named(name: str) -> Scene:
    scene = _SCENES.get(name) or _SCENES.get(name.strip().lower())
    if scene is None:
        raise InputError(f"There is no scene {name!r}: choose from {', '.join(_SCENES)}.")
    return scene
