"""Prompts and user-facing sentences, as data."""

from handrail.prompts.prompt import Prompt, PromptError
from handrail.prompts.wording import LANGUAGES, language_of, say, tell_model

__all__ = ["LANGUAGES", "Prompt", "PromptError", "language_of", "say", "tell_model"]
