"""The real llama.cpp server, running a model with random weights."""

import asyncio
import json
import re
import shutil
import subprocess
import sys

import httpx
import psutil
import pytest

from handrail.agents.desk.orders import ORDER_TOOLS
from handrail.graph.model.exchange import Request
from handrail.runtime.local_model.chat import LocalModel
from handrail.runtime.local_model.server import Server
from handrail.storage.errors import SetupError

HELLO = Request([{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Hi"}])


def servers_of(process):
    running = [child for child in process.children() if child.status() != psutil.STATUS_ZOMBIE]
    return [child for child in running if child.cmdline()[-1].endswith("worker.py")]


def new_servers(before):
    return [server for server in servers_of(psutil.Process()) if server not in before]


def test_models_share_one_server_across_loops_and_it_comes_back_after_a_crash(tiny_gguf, tmp_path):
    before = servers_of(psutil.Process())
    weights = str(shutil.copy(tiny_gguf, tmp_path))  # which no other test's server has
    models = [LocalModel(weights, max_output_tokens=4) for _ in range(2)]

    async def ask_all():
        await asyncio.gather(*(model.prepare() for model in models))
        return await asyncio.gather(*(model.complete(HELLO) for model in models))

    for _ in range(2):
        assert all(0 < reply.output_tokens <= 4 for reply in asyncio.run(ask_all()))
    [server] = new_servers(before)

    server.kill()
    server.wait(30)

    assert all(reply.output_tokens for reply in asyncio.run(ask_all()))


@pytest.mark.slow
@pytest.mark.parametrize("ending", ["exit", "kill"])
def test_no_server_outlives_its_process(tiny_gguf, ending):
    program = (
        "import asyncio, sys; from handrail.runtime.local_model.chat import LocalModel;"
        "model = LocalModel(sys.argv[1]);"
        "asyncio.run(model.prepare()); print('ready', flush=True); input()"
    )
    command = [sys.executable, "-c", program, str(tiny_gguf)]
    with psutil.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout.readline() == "ready\n"
        [server] = servers_of(process)
        if ending == "kill":
            process.kill()
        else:
            assert process.communicate("\n")[0] == ""
            assert process.returncode == 0

    _, alive = psutil.wait_procs([server], timeout=10)
    assert all(process.status() == psutil.STATUS_ZOMBIE for process in alive)


def test_the_server_answers_nobody_without_its_key(tiny_gguf):
    server = Server(tiny_gguf)
    body = {"messages": HELLO.messages, "max_tokens": 1}
    with httpx.Client(base_url=server.url, trust_env=False, timeout=60) as http:
        refused = http.post("/v1/chat/completions", json=body)
        http.headers["Authorization"] = f"Bearer {server.key}"
        answered = http.post("/v1/chat/completions", json=body)
    server.stop()

    assert (refused.status_code, answered.status_code) == (401, 200)


async def test_even_random_weights_can_invent_no_order_or_field(tiny_gguf):
    model = LocalModel(str(tiny_gguf), temperature=0, max_output_tokens=300)
    messages = [{"role": "user", "content": "Where are orders 10248 and 10249?"}]
    schema = {"type": "object", "properties": {"ok": {"enum": ["yes"]}}, "required": ["ok"]}

    [call] = (await model.complete(Request(messages, ORDER_TOOLS))).calls
    verdict = await model.complete(
        Request(messages, output_schema={**schema, "additionalProperties": False})
    )

    assert json.loads(call.arguments)["order_no"] in ("10248", "10249")
    assert json.loads(verdict.content) == {"ok": "yes"}


async def test_a_damaged_model_is_a_setup_error(tiny_gguf, tmp_path):
    (tmp_path / "cut.gguf").write_bytes(tiny_gguf.read_bytes()[:2000])

    with pytest.raises(SetupError, match=r"llama\.cpp can't run .*cut\.gguf"):
        await LocalModel(str(tmp_path / "cut.gguf")).prepare()


def test_without_the_extra_the_error_says_what_to_install():
    program = (
        "import asyncio, sys; sys.modules.update(xllamacpp=None, numpy=None);"
        "from handrail.runtime.models import LazyModel, Settings;"
        " asyncio.run(LazyModel(Settings.load(), 'local', 0, 100).prepare())"
    )
    ended = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)

    assert re.search(r"SetupError: .*HANDRAIL_MODEL.*handrail\[local\]", ended.stderr)
