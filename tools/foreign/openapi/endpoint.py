"""An operation as a tool's functions: the read or the write, its preview and its `reconcile`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from handrail.tools.context import ToolContext
from handrail.tools.definition import InvalidArguments
from handrail.tools.errors import BusinessError, ReportedError
from handrail.tools.foreign.credentials import HIDDEN
from handrail.tools.foreign.nulls import Path, ambiguous, is_empty, nulls_in
from handrail.tools.foreign.openapi.operation import Given, Operation, names_record
from handrail.tools.foreign.openapi.outcome import reports_error
from handrail.tools.foreign.openapi.results import picked, picked_or_refused, result_of, value_at
from handrail.tools.foreign.openapi.service import Gone, Missing, Reply, Service
from handrail.tools.foreign.openapi.stated import Stated
from handrail.tools.foreign.openapi.undo import is_reversible
from handrail.tools.foreign.text import plain_text
from handrail.tools.preview import Preview, shown
from handrail.tools.results import accepted
from handrail.tools.words import sentence

# Facts of our own stand beside the arguments. No declared argument's name has a space.
REQUEST, RECORD, ETAG = "HTTP request", "current record", "current ETag"
ALREADY = "already so"
_ABSENT = "(none)"
_NO_BEFORE = sentence("undo.no_before")


@dataclass(frozen=True, eq=False)
class Endpoint:
    service: Service
    operation: Operation
    stated: Stated
    reader: Operation | None
    """The GET on the same path, for a write that changes a record."""
    parent: Operation | None
    """A GET above that path, for a DELETE."""

    @property
    def is_edit(self) -> bool:
        """Whether it changes a record that can be read first, and so may be undone."""
        return self.reader is not None and self.operation.method in ("PATCH", "PUT")

    def check(self, arguments: Given) -> None:
        """Raises `InvalidArguments` for a call that makes no request, before anyone is asked."""
        if taken := arguments.keys() & {REQUEST, RECORD, ETAG, ALREADY}:
            raise InvalidArguments(f"{min(taken)}: Handrail keeps this name for itself")
        self.operation.check(arguments)
        if self.reader is None and (nulls := self.operation.unstated_nulls(arguments)):
            raise InvalidArguments(self._ambiguous(nulls))

    def read(self, context: ToolContext, /, **arguments: Any) -> Any:
        reply = self.service.read(context, self.operation, arguments)
        # Unless success is stated, an error passes as the result. `fields` must not hide it.
        is_judged = self.stated.success or not picked(reply.data, self.stated.fields)
        if is_judged and reports_error(reply.data, self.stated.success):
            raise BusinessError(reply.words)
        declared = self.operation.arguments.items()
        parameters = {a.key: arguments.get(name) for name, a in declared if a.place != "path"}
        return result_of(reply, self.stated, parameters)

    def write(self, context: ToolContext, /, **arguments: Any) -> Any:
        headers = {"Idempotency-Key": str(context.idempotency_key)}
        if etag := (context.approved or {}).get(ETAG):
            headers["If-Match"] = etag
        reply = self.service.send(context, self.operation, arguments, headers)
        self._check_outcome(reply, self.operation.body(arguments))
        is_page = reply.is_html and isinstance(reply.data, str)
        data = plain_text(reply.data) if is_page else reply.data
        result = picked(data, self.stated.fields) or data  # a receipt shows an unexpected reply too
        return accepted(result) if reply.status == 202 else result

    def preview(self, context: ToolContext, /, **arguments: Any) -> Preview:
        operation, fields = self.operation, self.stated.fields
        summary, nulls = self._summary(arguments), operation.unstated_nulls(arguments)
        facts = {**arguments, REQUEST: f"{operation.method} {operation.target(arguments)}"}
        # The body of a DELETE on a list picks records, so that list is not what it removes.
        is_bulk = operation.method == "DELETE" and not names_record(operation.path)
        if self.reader is None or (is_bulk and operation.body(arguments)):
            self.service.credentials(context)  # nobody is asked on behalf of a person with none
            return Preview(summary, facts)
        try:
            current = self._look(context, self.reader, arguments)
        except Missing:
            if operation.method != "PUT":
                raise
            facts[RECORD] = _ABSENT
            return Preview(summary, facts, {"exists": (False, True)}, irreversible=_NO_BEFORE)
        places = zip(nulls, map(operation.place_in_body, nulls), strict=True)
        held = [null for null, place in places if not is_empty(value_at(current.data, place))]
        if held or (nulls and not operation.body(arguments)):
            raise BusinessError(f"{self._ambiguous(held or nulls)}.")
        # If-Match never fits a weak ETag, unless the API says that it takes one.
        etag = current.headers.get("ETag", "")
        if etag and (operation.asks_if_match or not etag.startswith("W/")):
            facts[ETAG] = etag
        if self._shows_write(current.data, arguments):
            facts[ALREADY] = True
        changes = self._changes(current.data, arguments)
        if fields or not changes:
            facts[RECORD] = picked_or_refused(current.data, fields)
        # A value that was read with a credential masked must not be written back in that form.
        masked = [key for key in changes if current.is_masked and HIDDEN in str(changes[key][0])]
        if copied := [key for key in masked if HIDDEN in str(changes[key][1])]:
            raise BusinessError(f"{copied[0]}: its {HIDDEN} would replace a hidden credential.")
        if self.is_edit and (masked or not is_reversible(operation, arguments, changes)):
            return Preview(summary, facts, changes, irreversible=_NO_BEFORE)
        return Preview(summary, facts, changes)

    def reconcile(self, context: ToolContext, /, **arguments: Any) -> bool | None:
        """True if a read proves the write. Never False: someone may have undone it since."""
        assert self.reader
        approved, is_delete = context.approved or {}, self.operation.method == "DELETE"
        try:
            current = self._look(context, self.reader, arguments)
        except Missing as missing:
            is_gone = is_delete and (isinstance(missing, Gone) or self._is_up(context, arguments))
            return is_gone or None
        if is_delete or ALREADY in approved:
            return None
        if not self.operation.body(arguments):  # a PUT that only makes something exist
            return (approved.get(RECORD) == _ABSENT and self._is_answer(current)) or None
        return self._shows_write(current.data, arguments) or None

    def _check_outcome(self, reply: Reply, body: Any) -> None:
        """Raises unless a 2xx reply is evidence that the write was made or accepted."""
        # A 207 may be half done. A web page is from a sign-in or a proxy, and not from the API.
        is_web_page = reply.is_html and isinstance(reply.data, str) and "</" in reply.data
        if reply.status == 207 or (is_web_page and not self.operation.answers_in_html):
            raise ReportedError(reply.words)
        if reply.status != 204 and reports_error(reply.data, self.stated.success, body):
            is_refusal = self.stated.errors_change_nothing and isinstance(reply.data, dict)
            raise BusinessError(reply.words) if is_refusal else ReportedError(reply.words)
        kept = [path for path in nulls_in(body) if path and value_at(reply.data, path)]
        if kept and self.operation.clearable and reply.status != 202:  # some APIs ignore a null
            raise ReportedError(f"The reply still has a value for {_named(kept)}.")

    def _ambiguous(self, nulls: list[Path]) -> str:
        to_keep = "give its value" if self.operation.method == "PUT" else "leave the field out"
        return ambiguous(_named(nulls), to_keep)

    def _summary(self, arguments: Given) -> str:
        """The preview's line. It names each null that is not sent, so that no receipt hides one."""
        nulls = self.operation.unstated_nulls(arguments)
        given = {name: value for name, value in arguments.items() if (name,) not in nulls}
        parts = [shown(given), nulls and f"not changed: {_named(nulls)}"]
        details = "; ".join(part for part in parts if part)
        return f"{self.operation.title} ({details})" if details else self.operation.title

    def _look(self, context: ToolContext, get: Operation, arguments: Given) -> Reply:
        shared = [*self.operation.names_in("path"), *self.operation.names_in("query")]
        given = {name: arguments[name] for name in get.arguments.keys() & shared & arguments.keys()}
        return self.service.read(context, get, given)

    def _is_up(self, context: ToolContext, arguments: Given) -> bool:
        """Whether the API itself answers this person, so that its 404 is about the record."""
        return bool(self.parent and self._is_answer(self._look(context, self.parent, arguments)))

    @staticmethod
    def _is_answer(reply: Reply) -> bool:
        record = reply.data if isinstance(reply.data, dict) else None
        return not (reply.is_html or reports_error(record, None))

    def _left_out(self, record: Mapping[str, Any], body: Mapping[str, Any]) -> list[str]:
        """The fields with a value that a PUT removes, as it replaces the record."""
        operation = self.operation
        keys = [operation.arguments[name].key for name in operation.names_in("field")] or record
        unsent = [key for key in keys if key not in body] if operation.method == "PUT" else []
        return [key for key in unsent if not is_empty(record.get(key))]

    def _touched(self, old: Any, new: Any) -> Any:
        """The part of a record that a body replaces. A merge patch leaves the rest alone."""
        is_merge = "merge-patch" in self.operation.media_types[0]
        if not (is_merge and isinstance(old, dict) and isinstance(new, dict)):
            return old
        return {key: self._touched(old[key], new[key]) for key in new if key in old}

    def _shows_write(self, record: Any, arguments: Given) -> bool:
        body = self.operation.body(arguments)
        if not body or self.operation.method == "DELETE":
            return False
        if not (isinstance(body, dict) and isinstance(record, dict)):
            return bool(record == body)
        now = self._touched(record, body)
        has_values = all(key in now and now[key] == new for key, new in body.items())
        # A field that is left out often comes back as 0 or false, the service's default for it.
        return has_values and not any(record[key] for key in self._left_out(record, body))

    def _changes(self, record: Any, arguments: Given) -> dict[str, tuple[Any, Any]]:
        """Before and after, for the fields on which the record and the write line up."""
        method, body = self.operation.method, self.operation.body(arguments)
        if method == "DELETE" and record is None:
            return {"exists": (True, False)}
        if not isinstance(record, dict):
            return {}
        before = picked(record, self.stated.fields)
        if method == "DELETE":
            return {key: (old, None) for key, old in before.items()}
        if not isinstance(body, dict):
            return {}
        before = self._touched(record | before, body)
        after = dict.fromkeys(self._left_out(record, body)) | body
        return {key: (before[key], new) for key, new in after.items() if key in before}


def _named(paths: list[Path]) -> str:
    return ", ".join(".".join(path) for path in paths)
