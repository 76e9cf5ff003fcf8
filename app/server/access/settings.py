"""The server's own settings."""

from pydantic import HttpUrl, PositiveInt

from handrail.settings import FromEnvironment

DEFAULT_PORT = 2024


class ServerSettings(FromEnvironment):
    public_url: HttpUrl | None = None
    """Where people reach the server: for links in notifications, and behind a proxy."""
    max_body_bytes: PositiveInt = 1024 * 1024
    requests_per_minute: PositiveInt = 1200
    """For each person, in each server process."""
    turns_per_minute: PositiveInt = 120
