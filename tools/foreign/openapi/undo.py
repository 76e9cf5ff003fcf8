"""Reversing a PATCH or a PUT: the same call, with each field's value from before."""

from collections.abc import Mapping
from typing import Any

from handrail.tools.definition import InvalidArguments
from handrail.tools.foreign.nulls import CLEAR, nulls_in
from handrail.tools.foreign.openapi.operation import Given, Operation
from handrail.tools.foreign.schema import reduced, validator_for
from handrail.tools.plan import Done, Reversal

Changes = Mapping[str, tuple[Any, Any]]


def reversal_of(operation: Operation, done: Done) -> Reversal:
    """A field that a PUT left out may have got a default. The reply shows what the undo finds."""
    sent, reply = operation.body(done.args), done.result if isinstance(done.result, dict) else {}
    left = {key: sent[key] if key in sent else reply.get(key) for key in done.changes}
    return Reversal(_old_arguments(operation, done.args, done.changes), expects=left)


def _old_arguments(operation: Operation, given: Given, changes: Changes) -> dict[str, Any]:
    names = {operation.arguments[name].key: name for name in operation.names_in("field")}
    old = {names.get(key, key): before for key, (before, _) in changes.items()}
    for name in operation.names_in("body"):
        old = {name: old}
    address = {*operation.names_in("path"), *operation.names_in("query")}
    cleared = [".".join(path) for path in nulls_in(old)]
    kept = {name: value for name, value in given.items() if name in address}
    return kept | old | ({CLEAR: cleared} if cleared else {})


def is_reversible(operation: Operation, given: Given, changes: Changes) -> bool:
    """Whether each field has an old value, which the operation takes as the record gave it."""
    body = operation.body(given)
    if not (changes and isinstance(body, dict) and body.keys() <= changes.keys()):
        return False
    if operation.method == "PATCH" and any(_adds_keys(*pair) for pair in changes.values()):
        return False  # a merge would keep them
    fits_schema = validator_for(reduced(operation.schema), operation.clearable)
    try:
        sent = operation.body(fits_schema(_old_arguments(operation, given, changes)))
    except InvalidArguments:
        return False
    return bool(sent == {key: before for key, (before, _) in changes.items()})


def _adds_keys(old: Any, new: Any) -> bool:
    are_records = isinstance(old, dict) and isinstance(new, dict)
    return are_records and any(key not in old or _adds_keys(old[key], new[key]) for key in new)
