"""An HTTP API's description as guarded tools, with no code for each endpoint."""

import inspect
import warnings
from collections.abc import Collection, Mapping
from functools import partial
from os import PathLike
from typing import Any

from handrail.storage.errors import SetupError
from handrail.tools.definition import Tool
from handrail.tools.foreign.adoption import Offer, Options, adopt, check_names, options_by_tool
from handrail.tools.foreign.credentials import without_credentials
from handrail.tools.foreign.openapi.document import read_document
from handrail.tools.foreign.openapi.endpoint import Endpoint
from handrail.tools.foreign.openapi.inputs import Unmappable
from handrail.tools.foreign.openapi.operation import Operation
from handrail.tools.foreign.openapi.service import Headers, Service
from handrail.tools.foreign.openapi.spec import Spec
from handrail.tools.foreign.openapi.stated import Stated
from handrail.tools.foreign.openapi.undo import reversal_of


class OperationsLeftOut(UserWarning):
    """Some operations of a spec can't be tools, such as uploads."""


def openapi_tools(
    spec: str | PathLike[str],
    base_url: str | None = None,
    headers: Headers | None = None,
    only: Collection[str] | None = None,
    read_only: Collection[str] = (),
    options: Options | None = None,
    servers: Mapping[str, str] | None = None,
) -> list[Tool]:
    """A tool for each operation of a Swagger 2 or OpenAPI 3 spec, at a path or a URL.

    A GET is a read. All else is a write that needs approval, unless `read_only` names it.
    `headers` is a mapping, or a function of the context that gives the requester's credentials.
    `options` holds, by operation or for all under "*", any option of `@tool` or of `Stated`.
    `servers` maps the URL of a server that an operation names for itself to the one to use.
    """
    is_function = callable(headers) and not inspect.iscoroutinefunction(headers)
    if not (is_function or isinstance(headers, Mapping | None)):
        raise SetupError("headers takes a mapping, or a plain function of the context.")
    if not isinstance(servers, Mapping | None):
        raise SetupError("servers maps a server's URL in the spec to the URL to use.")
    api = Spec(read_document(spec), spec, base_url, servers)
    check_names(api.names, only=only or (), read_only=read_only)
    by_tool = options_by_tool(api.names, options)
    service = Service(headers or {}, api.key_names(), api.query_keys)

    offers, reads, left_out = [], [], []
    for name in api.names if only is None else [name for name in api.names if name in only]:
        try:
            operation = api.operation(name, name in read_only)
        except Unmappable as why:
            if only is not None:
                raise SetupError(f"{name} can't be a tool: {why}.") from None
            left_out.append(f"{name} ({why})")
            continue
        offers.append(_offer(api, service, name, operation, by_tool[name]))
        if operation.is_read:
            reads.append(name)
    if left_out:
        warnings.warn(f"Left out: {'; '.join(left_out)}.", OperationsLeftOut, stacklevel=2)
    return adopt(offers, read_only=reads, options={o.name: by_tool[o.name] for o in offers})


def _offer(
    api: Spec, service: Service, name: str, operation: Operation, options: dict[str, Any]
) -> Offer:
    # `reconcile` and the undo rest on our preview's facts, so the author's preview replaces all.
    reader = None if operation.is_read or "preview" in options else api.reader_of(operation)
    parent = api.parent_of(operation) if reader and operation.method == "DELETE" else None
    endpoint = Endpoint(service, operation, Stated.taken_from(options, name), reader, parent)
    defaults: dict[str, Any] = {
        "audited": operation.names_in("path"),
        "schema_of": lambda result: api.result_schema(name),
    }
    if not operation.is_read:
        defaults |= {"preview": endpoint.preview, "reconcile": reader and endpoint.reconcile}
    if endpoint.is_edit:
        defaults["undo"] = partial(reversal_of, operation)
    if endpoint.is_edit and operation.method == "PUT" and operation.media_types:
        defaults["requires"] = "Each field that is to keep its value, as this replaces the record."
    return Offer(
        name,
        operation.description,
        operation.schema,
        endpoint.read if operation.is_read else endpoint.write,
        endpoint.check,
        defaults,
        destination=without_credentials(operation.address),
        clearable=operation.clearable,
    )
