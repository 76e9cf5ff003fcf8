"""An item as a platform or a file gives it, checked before anything is stored."""

from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    AwareDatetime,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    model_validator,
)
from pydantic_core import PydanticCustomError

from handrail.agents.moderation.content.store import Item, Source
from handrail.agents.moderation.images.fetching import MAX_BYTES, inline_bytes, is_address
from handrail.agents.moderation.screen import MAX_TEXT_CHARS, Scene
from handrail.extending import clock

MAX_IMAGES = 9

_MAX_IMAGE_CHARS = MAX_BYTES * 4 // 3 + 100


def _storable(text: str) -> str:
    """PostgreSQL can't hold a NUL. The rules skip the zero-width space that stands for it."""
    return text.replace("\0", "\u200b")


def _address(source: str) -> str:
    if not is_address(source):
        raise PydanticCustomError("image", "Should be an http(s) URL, or a base64 data: URL")
    if len(source) > _MAX_IMAGE_CHARS or len(inline_bytes(source) or b"") > MAX_BYTES:
        limit = {"limit": f"{MAX_BYTES // 10**6} MB ({MAX_BYTES:,} bytes)"}
        raise PydanticCustomError("image", "A picture is at most {limit}", limit)
    return source


def _lowered(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


Name = Annotated[str, Field(max_length=200), AfterValidator(_storable)]
Image = Annotated[str, AfterValidator(_address)]


class Submission(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    text: Annotated[str, Field(max_length=MAX_TEXT_CHARS), AfterValidator(_storable)] = ""
    scene: Annotated[Scene, BeforeValidator(_lowered)] = Scene.COMMENT
    category: Name = Field("", description="For a product.")
    author_id: Name = Field("", description="Without it, the item has no history.")
    images: list[Image] = Field([], max_length=MAX_IMAGES)
    posted_at: AwareDatetime | None = Field(None, description="By default, now.")

    @model_validator(mode="after")
    def _has_content(self) -> Self:
        if not (self.text.strip() or self.images):
            raise PydanticCustomError("empty", "There is no text or image")
        if self.posted_at and not 1970 <= self.posted_at.year < 9000:
            raise PydanticCustomError("time", "posted_at is not a likely time")
        return self

    def item(self, tenant: str, content_id: str, source: Source, submitted_by: str = "") -> Item:
        return Item(
            tenant=tenant,
            content_id=content_id,
            text=self.text,
            scene=self.scene.value,
            category=self.category,
            author_id=self.author_id,
            images=tuple(self.images),
            posted_at=clock.stamp(self.posted_at) if self.posted_at else clock.now(),
            submitted_by=submitted_by,
            source=source,
            due=source,
        )
