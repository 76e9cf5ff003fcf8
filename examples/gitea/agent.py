"""Issue triage on Gitea, from Gitea's own spec. Each person acts with their own token."""

import json
import os
from pathlib import Path
from typing import Any

from handrail import Agent, Denied, ToolContext, openapi_tools

GITEA = os.environ.get("GITEA_URL", "http://127.0.0.1:3000").rstrip("/")
ISSUE = ["number", "title", "state", "labels.name", "assignees.login"]
REPO = {"owner": "acme", "repo": "site"}
SEVEN = {**REPO, "index": 7}

# `fields` is what the model sees of a result. An edit also goes stale if one of them changes.
OPERATIONS: dict[str, dict[str, Any]] = {
    "issueListIssues": {"fields": ISSUE, "examples": {"Which issues does acme/site have?": REPO}},
    "issueGetIssue": {
        "fields": [*ISSUE, "body", "user.login"],
        "examples": {"What is issue 7 in acme/site about?": SEVEN},
    },
    "issueCreateComment": {
        "fields": ["id", "user.login", "body"],
        "examples": {'Comment "Thanks" on issue 7 in acme/site': {**SEVEN, "body": "Thanks"}},
        "done_words": ["commented"],
    },
    "issueEditIssue": {
        "fields": ["number", "title", "body", "state"],
        "use_when": 'Close an issue (state "closed"), reopen it ("open"), assign it or edit it.',
        "examples": {
            "Close issue 7 in acme/site": {**SEVEN, "state": "closed"},
            "Assign issue 7 in acme/site to amy": {**SEVEN, "assignees": ["amy"]},
        },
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
