"""From a file of questions to a report."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from handrail.evals.questions.cases import Case, read_cases
from handrail.evals.questions.rehearsal import rehearsal_of
from handrail.evals.questions.report import Report
from handrail.evals.questions.scoring import Scored, score
from handrail.graph.services import Services
from handrail.runtime.loading import load_agent
from handrail.runtime.models import name_of
from handrail.runtime.sample import ASKS
from handrail.runtime.served import extension_of
from handrail.runtime.settings import Settings
from handrail.runtime.shipped import DEFAULT_AGENT, shipped_extensions
from handrail.runtime.workspace import Workspace


def evaluate(
    path: Path | None, agent: str, user: str | None, on_progress: Callable[[str], object]
) -> Report:
    """With no path, the agent's own questions, which are about the sample company."""
    with _workspace(fresh_sample=path is None) as workspace:
        # The workspace would remember an agent's file, for approvals that will never come.
        services = workspace.services(load_agent(agent) if ":" in agent else agent)
        user = user or (ASKS if workspace.is_sample else None)
        path = path or extension_of(services.agent).questions or _default_questions()
        cases = read_cases(path, services, user)
        return Report(
            agent=services.agent.name,
            model=name_of(services.agent.model or workspace.settings.model),
            prompt_version=services.agent.versioned_prompt.version,
            results=asyncio.run(_ask_all(services, cases, on_progress)),
        )


def _default_questions() -> Path:
    """Those of the default agent, which suit an agent that is made of its tools."""
    path = shipped_extensions()[DEFAULT_AGENT].questions
    assert path
    return path


@contextmanager
def _workspace(fresh_sample: bool) -> Iterator[Workspace]:
    with TemporaryDirectory(prefix="handrail-sample-") as folder:
        elsewhere = {"home": folder, "database_url": None, "documents": None}
        with Workspace.open(Settings.load(**elsewhere if fresh_sample else {})) as workspace:
            yield workspace


async def _ask_all(
    services: Services, cases: Sequence[Case], on_progress: Callable[[str], object]
) -> list[Scored]:
    results: list[Scored] = []
    async with rehearsal_of(services) as rehearsal:
        for number, case in enumerate(cases, 1):
            on_progress(f"Question {number} of {len(cases)}…")
            results.append(score(case, await rehearsal.ask(case), services.agent.registry))
    return results
