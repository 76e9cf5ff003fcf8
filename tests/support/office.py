"""The sample company, as a test meets it: in this process, as a client of the graph, or by CLI."""

import json
import os
import subprocess
import sys

from langgraph.types import Command

from handrail.approvals import ledger, trail
from handrail.graph.auth import USER_KEY, TrustedUser
from handrail.runtime.sweeper import jobs_of_agents, sweep_once
from handrail.runtime.waking import Waker
from handrail.storage import credentials, people
from handrail.tools.direct import call_directly
from handrail.tools.executor import off_loop
from support.model import ORDER, cancel


class Terminal:
    """The `handrail` command, each time in a process of its own."""

    def __init__(self, home, model):
        self.home = home
        self.env = {
            **os.environ,
            "HANDRAIL_HOME": str(home),
            "HANDRAIL_MODEL": "scripted",
            "HANDRAIL_BASE_URL": model.url,
        }

    def start(self, *arguments, **env):
        return subprocess.Popen(
            [sys.executable, "-m", "handrail", *map(str, arguments)],
            env={**self.env, **env},
            cwd=self.home.parent,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def run(self, *arguments, typed="", **env):
        process = self.start(*arguments, **env)
        stdout, stderr = process.communicate(typed)
        return subprocess.CompletedProcess(arguments, process.returncode, stdout, stderr)

    def json(self, *arguments, **env):
        done = self.run(*arguments, "--json", **env)
        assert done.returncode == 0, done.stderr
        return [json.loads(line) for line in done.stdout.splitlines()]


class Office:
    def __init__(self, app, model, graph):
        self.app, self.model = app, model
        self.workspace = app._workspace
        self.db = self.workspace.db
        self.graph = graph
        self.threads = {}

    async def ask(self, text, user="zhangsan", thread="t", **options):
        self.threads.setdefault(thread, user)
        return await self.app.ask(text, user=user, thread=thread, **options)

    async def request_cancel(self, order_no=ORDER, then="Noted.", thread="t"):
        """Leaves the thread paused, and returns the request's id."""
        self.model.will(cancel(order_no), then)
        turn = await self.ask(f"Please cancel {order_no}", thread=thread)
        assert turn.status == "paused", turn.answer
        return turn.approvals[-1]["id"]

    async def approve(self, request, user="wangwu"):
        return await self.app.approve(request, user=user)

    async def call(self, tool, user="zhangsan", **args):
        """A read tool with no model, as `handrail call` runs it."""
        services, caller = self.workspace.services(self.app._name), people.named(self.db, user)
        return json.loads(
            (await off_loop(call_directly, services.tools, caller, tool, args)).text()
        )

    async def sweep(self):
        jobs = await off_loop(jobs_of_agents, self.workspace)
        done, failures = await sweep_once(Waker(self.workspace), *jobs)
        assert failures == []
        return done

    def revoke(self, user):
        credentials.revoke_person(self.db, people.named(self.db, user))

    def config(self, user="zhangsan", thread="t", **more):
        return {"configurable": {"thread_id": thread, USER_KEY: TrustedUser(user), **more}}

    async def resume(self, value, user="wangwu", thread="t", **more):
        """Returns the next pause, or None."""
        await self.graph.ainvoke(Command(resume=value), self.config(user, thread, **more))
        return await self.pause(thread)

    async def decide(self, *decisions, **options):
        return await self.resume({"decisions": list(decisions)}, **options)

    async def state(self, thread="t"):
        return await self.graph.aget_state(self.config(thread=thread))

    async def pause(self, thread="t"):
        interrupts = (await self.state(thread)).interrupts
        return interrupts[0].value if interrupts else None

    async def said(self, thread="t"):
        messages = (await self.state(thread)).values["messages"]
        return [message.text for message in messages if message.type == "ai" and message.text]

    def refunds(self):
        return [row["order_no"] for row in self.db.rows("SELECT order_no FROM refunds ORDER BY id")]

    def status_of(self, order_no=ORDER):
        return self.db.value("SELECT status FROM orders WHERE order_no = ?", order_no)

    def actions(self):
        return ledger.select(self.db, "TRUE ORDER BY created_at")

    def states(self):
        return [action.state for action in self.actions()]

    def audit(self, **filters):
        return (
            trail.search(self.db, trail.Filters(**filters), with_waiting=False)
            .page(self.db, 100)
            .rows[::-1]
        )

    def pass_deadlines(self):
        self.db.execute("UPDATE actions SET expires_at = '2000', running_until = '2000'")

    async def check_threads_are_usable(self):
        self.model.conversation.context_chars = None
        for thread, user in self.threads.items():
            self.model.will("Still here.")
            turn = await self.app.ask("Are you there?", user=user, thread=thread)
            assert "Still here." in turn.answer.split("\n\n"), turn.answer
        assert self.model.malformed == []
