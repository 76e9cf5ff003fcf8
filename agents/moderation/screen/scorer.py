"""The trained scorer: a linear model kept as JSON, and applied in plain Python."""

import math
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from handrail import SetupError
from handrail.agents.moderation.screen.features import Views
from handrail.agents.moderation.screen.judgement import HIGH_FROM, MEDIUM_FROM

FILE_NAME = "scorer.json"
FORMAT: Literal[1] = 1
FAMILIAR_FROM = 0.15  # the share of a text's words and word pairs that training must have met

Weights = dict[str, tuple[float, float]]  # feature: (weight × scale, scale²)


class Thresholds(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    pass_below: float
    reject_above: float

    @model_validator(mode="after")
    def _leave_a_grey_zone(self) -> Self:
        if self.pass_below >= self.reject_above:
            raise ValueError("pass_below must be less than reject_above")
        return self

    def risk(self, margin: float, familiar: bool) -> int:
        """Put the model's margin on the 0-100 scale, with the thresholds at 40 and 80."""
        if margin > self.reject_above:
            risk = min(100, HIGH_FROM + int(20 * (margin - self.reject_above)))
        elif margin < self.pass_below:
            risk = max(0, MEDIUM_FROM - 1 - int(60 * (self.pass_below - margin)))
        else:
            share = (margin - self.pass_below) / (self.reject_above - self.pass_below)
            risk = MEDIUM_FROM + int(share * (HIGH_FROM - 1 - MEDIUM_FROM))
        # Of a language or subject that it never met, the model knows nothing either way.
        return risk if familiar else min(max(risk, MEDIUM_FROM), HIGH_FROM - 1)


class Scorer(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    format: Literal[1]
    thresholds: Thresholds
    bias: float
    weights: tuple[Weights, Weights, Weights]  # in the order of `Views`
    trained_on: list[str]  # digests, so that a successor is compared on rows new to both

    def risk(self, views: Views) -> int:
        known = [
            list(filter(None, map(weights.get, view)))
            for view, weights in zip(views, self.weights, strict=True)
        ]
        # fsum gives the same total in any order, and a set's order differs between processes.
        total = math.fsum([entry[0] for view in known for entry in view])
        squares = math.fsum([entry[1] for view in known for entry in view])
        margin = self.bias + (total / math.sqrt(squares) if squares > 0 else 0)
        return self.thresholds.risk(margin, is_familiar(len(known[1]), len(views.words)))

    @classmethod
    def load(cls, folder: Path) -> Self | None:
        path = folder / FILE_NAME
        try:
            return cls.model_validate_json(path.read_bytes())
        except FileNotFoundError:
            return None
        except OSError as error:
            raise SetupError(f"{path} can't be read: {error.strerror}.") from error
        except ValidationError as error:
            raise SetupError(
                f"{path} is damaged or from another version: delete it and train again."
            ) from error

    def save(self, folder: Path) -> None:
        """Replace the file in one step, so that no reader meets half a scorer."""
        try:
            folder.mkdir(parents=True, exist_ok=True)
            with TemporaryDirectory(prefix=".", dir=folder) as hidden:
                Path(hidden, FILE_NAME).write_text(self.model_dump_json(), encoding="utf-8")
                Path(hidden, FILE_NAME).replace(folder / FILE_NAME)
        except OSError as error:
            raise SetupError(f"The scorer can't be saved in {folder}: {error.strerror}.") from error


def is_familiar(known_words: int, words: int) -> bool:
    # Every text has the two marks for its start and end.
    return known_words - 2 >= FAMILIAR_FROM * (words - 2)
