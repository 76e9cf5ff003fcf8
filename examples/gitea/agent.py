"""Issue triage on Gitea, from Gitea's own spec. Each person acts with their own token."""

import json
import os
from pathlib import Path
from typing import Any

from handrail import Agent, Denied, ToolContext, openapi_tools

GITEA = os.environ.get("GITEA_URL", "http://127.0.0.1:3000").rstrip("/")
ISSUE = ["number", "title", "state", "labels.name", "assignees.login"]
COMMENT = ["id", "user.login", "body"]

# What the model sees of each result. An edit also goes stale if one of its fields changes.
OPERATIONS: dict[str, dict[str, Any]] = {
    "issueListIssues": {"fields": ISSUE},
    "issueGetIssue": {"fields": [*ISSUE, "body", "user.login"]},
    "issueGetComments": {"fields": COMMENT},
    "issueListLabels": {"fields": ["id", "name"]},
    "issueCreateComment": {"fields": COMMENT, "done_words": ["commented"]},
    "issueAddLabel": {"fields": ["name"], "done_words": ["labelled", "labeled"]},
    "issueEditIssue": {
        "fields": ["number", "title", "body", "state"],
        "use_when": 'Close an issue (state "closed"), reopen it ("open"), assign it or edit it.',
    },
}


def token_of_requester(context: ToolContext) -> dict[str, str]:
    """Called for each request. A file stands in for your secret store."""
    tokens = json.loads(Path(os.environ["GITEA_TOKENS"]).read_text())
    if context.caller.identity not in tokens:
        raise Denied("You have no Gitea token here.")
    return {"Authorization": f"token {tokens[context.caller.identity]}"}


agent = Agent(
    name="triage",
    prompt="You help a team to triage its Gitea issues. An issue's number is its index.",
    tools=openapi_tools(
        f"{GITEA}/swagger.v1.json",
        headers=token_of_requester,
        only=list(OPERATIONS),
        options=OPERATIONS,
    ),
)
