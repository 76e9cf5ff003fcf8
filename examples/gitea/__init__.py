"""Issue triage on a real Gitea, with tools made from its API description."""
