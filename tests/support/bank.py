"""Another company's system, in memory, and agents whose tools write to it."""

import threading
from typing import Annotated

from handrail import Agent, BusinessError, Param, Preview, ToolContext, Unavailable, tool
from support.model import call
from support.shop import DESCRIBED

Customer = Annotated[str, Param("The customer.")]
UNATTENDED = {"rules": [{"approval": "none"}]}


def credit(amount, customer="ann"):
    return call("credit", customer=customer, amount=amount)


def mail(text="Your credit is on its way."):
    return call("mail", text=text)


class Bank:
    def __init__(self):
        self.credits, self.mails, self.signed_by = [], [], []
        self.version = 1
        self.down_for = set()
        """Any of "preview", "write" and "deps"."""
        self.may_land = threading.Event()
        self.may_land.set()
        self.before_write = lambda: None

    @property
    def amounts(self):
        return [amount for _, _, amount in self.credits]

    def agent(self, name="bank", credit_policy=None, timeout=None):
        def deps(context):
            if "deps" in self.down_for:
                raise ConnectionError("The vault is down.")
            return {"token": f"secret-of-{context.user_id}"}

        def preview(customer, amount):
            if "preview" in self.down_for:
                raise ConnectionError("503")
            if amount > 10_000:
                raise BusinessError("That is over the limit.")
            facts = {"amount": amount, "version": self.version}
            return Preview(f"Credit {amount} to {customer}", facts=facts)

        def arrived(context):
            return any(key == context.idempotency_key for key, _, _ in self.credits)

        @tool(
            **DESCRIBED, preview=preview, identity=["customer"], reconcile=arrived, timeout=timeout
        )
        def credit(context: ToolContext, customer: Customer, amount: Annotated[int, "How much."]):
            if "write" in self.down_for:
                raise Unavailable("The bank refused the connection.")
            self.before_write()
            self.may_land.wait()
            if context.approved["version"] != self.version:
                raise BusinessError("412 Precondition Failed")
            self.signed_by.append(context.deps["token"])
            self.credits.append((context.idempotency_key, customer, amount))
            return {"booking": f"B{7000 + len(self.credits)}"}

        @tool(**DESCRIBED, preview=lambda: Preview("Mail the customer"))
        def mail(text: Annotated[str, "What to say."]):
            self.mails.append(text)

        @tool(**DESCRIBED)
        def balance(context: ToolContext, customer: Customer):
            self.signed_by.append(context.deps["token"])
            return {"customer": customer, "balance": sum(self.amounts)}

        policy = {"mail": UNATTENDED, "credit": credit_policy or {}}
        return Agent(name=name, tools=[credit, mail, balance], policy=policy, deps=deps)
