"""What moderation adds to the application. Each part is imported only when it is needed."""

from pathlib import Path

from handrail import Extension

extension = Extension(
    commands=f"{__package__}.cli:top_level",
    routes=f"{__package__}.api:router",
    largest_bodies={"POST /api/moderation/content": 64 * 1024 * 1024},  # with its pictures inline
    jobs=f"{__package__}.jobs:JOBS",
    roles={"moderator": "审核员 内容审核员"},
    console=Path(__file__).with_name("console"),
    sample=f"{__package__}.sample:fill",
    check=f"{__package__}.jobs:check_settings",
    # The tools check a right to one item, not a role, so who may chat is stated here.
    may_chat=lambda person: "moderator" in person.roles,
    model=f"{__package__}.settings:chosen_model",
)
