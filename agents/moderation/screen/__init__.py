"""Layer 1 of moderation: rules and a light scorer, with no database, graph or model.

    screen = Screen.load(folder)                # shipped rules, plus whatever the folder holds
    screen.judge("加V信看内部价", "comment")     # a Judgement
    screen.judge_many(texts, "product")         # Judgements, lazily and in order
    train([("text", 1), ...], folder)           # a TrainingReport; load again to use the scorer

The folder need not exist. It may hold `rules/*.yaml`, `words/*.txt`, `allow/*.txt` and the
`scorer.json` that `train` writes. A bad file raises `SetupError`. An unknown scene, a text over
`MAX_TEXT_CHARS` or unusable samples raise `InputError`. A loaded screen can be shared by threads.
Only `train` needs scikit-learn. docs/moderation-rules.md is the manual.
"""

from handrail.agents.moderation.screen.judgement import Hit, Judgement, Level, Scene, Triage
from handrail.agents.moderation.screen.report import Tally, TrainingReport
from handrail.agents.moderation.screen.screen import MAX_TEXT_CHARS, Screen, screen_in
from handrail.agents.moderation.screen.training import train

__all__ = [
    "MAX_TEXT_CHARS",
    "Hit",
    "Judgement",
    "Level",
    "Scene",
    "Screen",
    "Tally",
    "TrainingReport",
    "Triage",
    "screen_in",
    "train",
]
