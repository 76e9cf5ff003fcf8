"""Checking an item's images. The `images` extra is imported only when there is one to read."""

from handrail.agents.moderation.images.inspection import ImageFindings, inspect_images

__all__ = ["ImageFindings", "inspect_images"]
