"""Handrail's routes and its access checks. A LangGraph server adds its own routes to this app."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from importlib.metadata import version

from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import RedirectResponse

from handrail.prompts.wording import faults_in
from handrail.runtime.extension import Job
from handrail.runtime.policy_check import policy_faults
from handrail.runtime.sweeper import keep_sweeping
from handrail.server import console, probes
from handrail.server.access import discovery
from handrail.server.access.callers import SignIn
from handrail.server.access.middleware import Access, AccessMiddleware
from handrail.server.access.refusals import refusal_for
from handrail.server.api import routes
from handrail.server.hosting import checkpointer, is_dev_server, prepare_agents, server_workspace
from handrail.server.local_runs import LocalRuns
from handrail.server.runs import ServerWaker, relist_paused_threads, unlist_dropped_threads
from handrail.server.thread_deletion import ThreadDeletion
from handrail.storage.errors import HandrailError, InputError
from handrail.storage.log import logger
from handrail.tools.executor import off_loop


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    workspace = await off_loop(server_workspace)
    jobs = await off_loop(prepare_agents, workspace)
    app.state.access = Access(await off_loop(SignIn, workspace))
    for fault in await off_loop(policy_faults, workspace):
        logger.error("policy_fault", extra={"detail": fault})
    if is_dev_server():
        await relist_paused_threads(app)
    unlisting = Job("unlisted", partial(unlist_dropped_threads, app, asyncio.get_running_loop()))
    async with checkpointer() as saver:
        app.state.runs = await off_loop(LocalRuns, workspace, saver)
        sweeping = asyncio.create_task(keep_sweeping(ServerWaker(workspace, app), unlisting, *jobs))
        try:
            yield
        finally:
            sweeping.cancel()
            await asyncio.wait([sweeping])
            await app.state.runs.close()


class _Bug(Exception):
    """Carries a `ValueError` past the development server, which would answer with its text."""


async def _carry_value_errors() -> AsyncIterator[None]:
    try:
        yield
    except ValueError as error:
        raise _Bug(error) from error


app = FastAPI(
    title="Handrail",
    version=version("handrail"),
    lifespan=_lifespan,
    openapi_url="/api/openapi.json",
    docs_url=None,  # these pages load scripts from the web
    redoc_url=None,
)
app.add_middleware(ThreadDeletion)  # added first, so it runs after the access checks
app.add_middleware(AccessMiddleware)
for router in (routes.router, probes.router, discovery.router):
    app.include_router(router, dependencies=[Depends(_carry_value_errors)])
app.state.readiness = probes.Readiness()
console.mount(app)


@app.get("/", include_in_schema=False)
async def _to_console() -> Response:
    return RedirectResponse("console/")


@app.exception_handler(Exception)
@app.exception_handler(HandrailError)
async def _refuse(request: Request, error: Exception) -> Response:
    return refusal_for(error.args[0] if isinstance(error, _Bug) else error, request)


@app.exception_handler(RequestValidationError)
async def _refuse_input(request: Request, error: RequestValidationError) -> Response:
    """One sentence like any other refusal, which doesn't repeat what was sent."""
    fault = error.errors()[0]
    faults = [{**fault, "loc": fault["loc"][1:] or fault["loc"]}]
    refusal = InputError(faults_in("en", faults)).in_chinese(faults_in("zh", faults))
    return refusal_for(refusal, request)
