"""Checks an answer against evidence. It is pure: no I/O, no clock, no ledger and no model.

Start at `check.py`, which lists the steps. `results` turns a result into `records` of facts, and
`mentions` reads the answer. `subjects` and `fields` say what each clause names, `judge` holds a
mention to that, and `derived` searches for what no fact holds. `statements` says whether a word is
asserted: `statuses` and `names` hold such words to the records, and `writes` to the ledger.
"""

from handrail.guards.check import check, releasable, unsourced_figures
from handrail.guards.evidence import Evidence, Progress, Write, WriteTool
from handrail.guards.layout import Form, Passage, passages
from handrail.guards.values import Declared
from handrail.guards.verdict import Fault, Figure, Objection, Omission, Verdict

__all__ = [
    "Declared",
    "Evidence",
    "Fault",
    "Figure",
    "Form",
    "Objection",
    "Omission",
    "Passage",
    "Progress",
    "Verdict",
    "Write",
    "WriteTool",
    "check",
    "passages",
    "releasable",
    "unsourced_figures",
]
