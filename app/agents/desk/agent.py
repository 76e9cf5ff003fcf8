"""The service desk: orders and expenses, built on the same API that your own agents get."""

from handrail import Agent, Prompt
from handrail.tools.packs.documents import policy_search
from handrail.tools.packs.expenses import EXPENSE_TABLES, EXPENSE_TOOLS
from handrail.tools.packs.orders import ORDER_TABLES, ORDER_TOOLS

desk = Agent(
    name="desk",
    prompt=Prompt.shipped("desk/1"),
    tools=[*ORDER_TOOLS, *EXPENSE_TOOLS, policy_search()],
    tables=[ORDER_TABLES, EXPENSE_TABLES],
    pages={"orders": ["orders"], "expenses": ["quota", "claims", "policy"]},
)
