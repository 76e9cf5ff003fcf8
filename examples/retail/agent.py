from pathlib import Path

from handrail import Agent, Limits, Prompt, shipped_tools

from .reads import READS
from .shop import SHOP_TABLES
from .writes import WRITES

agent = Agent(
    name="retail",
    prompt=Prompt.load(Path(__file__).with_name("prompt") / "1.yaml"),
    tools=[*READS, *WRITES, *shipped_tools("policy")],
    tables=[SHOP_TABLES],
    # The shop's policy wants the customer's own "yes" before each change.
    policy={write.name: {"rules": [{"approval": "requester"}]} for write in WRITES},
    # Finding one item can take a look at each of a customer's orders, one request at a time.
    limits=Limits(
        rounds=15, calls_per_tool=12, history_turns=20, history_chars=96_000, tools_offered=20
    ),
)
