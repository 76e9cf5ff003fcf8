"""Errors addressed to a person. Their text is one plain sentence that names the cause."""


class HandrailError(Exception):
    """A refusal: the CLI prints it on one line, and the API sends it as `detail`."""


class SetupError(HandrailError):
    """An engineer must change a setting, a tool or an agent."""


class InputError(HandrailError):
    """The caller must change what they sent."""


class NotFound(HandrailError):
    """It does not exist, or belongs to another tenant."""


class NotAllowed(HandrailError):
    """The caller lacks the right."""


class Conflict(HandrailError):
    """Someone else got there first."""
