"""An operation as a tool's functions: the read or the write, its preview and its `reconcile`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from handrail.tools.context import ToolContext
from handrail.tools.foreign.adoption import shown
from handrail.tools.foreign.openapi.operation import Operation
from handrail.tools.foreign.openapi.results import picked, picked_or_refused, result_of
from handrail.tools.foreign.openapi.service import Missing, Reply, Service
from handrail.tools.preview import Preview

# Facts of our own stand beside the arguments. No argument's name has a space.
REQUEST, RECORD, ETAG = "HTTP request", "current record", "current ETag"
_ABSENT = "(none)"


@dataclass(frozen=True, eq=False)
class Endpoint:
    service: Service
    operation: Operation
    reader: Operation | None
    """The GET on the same path, for a write that changes a record."""
    fields: Sequence[str]

    def read(self, context: ToolContext, /, **arguments: Any) -> Any:
        return result_of(self.service.send(context, self.operation, arguments), self.fields)

    def write(self, context: ToolContext, /, **arguments: Any) -> Any:
        headers = {"Idempotency-Key": str(context.idempotency_key)}
        if etag := (context.approved or {}).get(ETAG):
            headers["If-Match"] = etag
        reply = self.service.send(context, self.operation, arguments, headers)
        return picked(reply.data, self.fields)

    def preview(self, context: ToolContext, /, **arguments: Any) -> Preview:
        operation = self.operation
        summary = f"{operation.title} ({shown(arguments)})" if arguments else operation.title
        facts = {**arguments, REQUEST: f"{operation.method} {operation.target(arguments)}"}
        if self.reader is None:
            self.service.credentials(context)  # nobody is asked on behalf of a person with none
            return Preview(summary, facts)
        try:
            current = self._current(context, arguments)
        except Missing:
            if operation.method != "PUT":
                raise
            return Preview(summary, facts | {RECORD: _ABSENT}, {"exists": (False, True)})
        # If-Match never fits a weak ETag, unless the API says that it takes one.
        etag = current.headers.get("ETag", "")
        if etag and (operation.asks_if_match or not etag.startswith("W/")):
            facts[ETAG] = etag
        changes = self._changes(current.data, arguments)
        if self.fields or not changes:
            facts[RECORD] = picked_or_refused(current.data, self.fields)
        return Preview(summary, facts, changes)

    def reconcile(self, context: ToolContext, /, **arguments: Any) -> bool | None:
        """True if the record shows the write. Never False: someone may have undone it since."""
        try:
            record = self._current(context, arguments).data
        except Missing:
            return self.operation.method == "DELETE" or None
        if self.operation.method == "DELETE":
            return None
        if not (body := self.operation.body(arguments)):  # a PUT that only makes something exist
            return (context.approved or {}).get(RECORD) == _ABSENT or None
        if isinstance(body, dict) and isinstance(record, dict):
            return all(key in record and record[key] == new for key, new in body.items()) or None
        return record == body or None

    def _current(self, context: ToolContext, arguments: Mapping[str, Any]) -> Reply:
        assert self.reader
        shared = [*self.operation.names_in("path"), *self.operation.names_in("query")]
        given = {name: arguments[name] for name in shared if name in arguments}
        return self.service.send(context, self.reader, given)

    def _changes(self, record: Any, arguments: Mapping[str, Any]) -> dict[str, tuple[Any, Any]]:
        """Before and after, for the fields on which the record and the write line up."""
        method, body = self.operation.method, self.operation.body(arguments)
        if method == "DELETE" and record is None:
            return {"exists": (True, False)}
        if not isinstance(record, dict):
            return {}
        before = picked(record, self.fields)
        if method == "DELETE":
            return {key: (old, None) for key, old in before.items()}
        if not isinstance(body, dict):
            return {}
        if method == "PUT":  # it replaces the record, so the approver must see what it leaves out
            keys = (self.operation.arguments[name].key for name in self.operation.names_in("field"))
            body = {key: None for key in keys if record.get(key)} | body
        before = record | before
        return {key: (before[key], new) for key, new in body.items() if key in before}
