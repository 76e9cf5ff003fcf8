"""A reply as the model gets it: the fields that the author picked, and whether there is more."""

from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from handrail.tools.errors import BusinessError
from handrail.tools.foreign.openapi.paging import page_of
from handrail.tools.foreign.openapi.service import Reply
from handrail.tools.foreign.openapi.stated import Stated
from handrail.tools.results import Noted


def picked(data: Any, fields: Sequence[str]) -> Any:
    """Keeps only `fields`, in each item of a list too. "user.login" picks within a field."""
    if fields and isinstance(data, list):
        return [picked(item, fields) for item in data]
    if not fields or not isinstance(data, dict):
        return data
    kept = {}
    for key, value in data.items():
        inner = [field.removeprefix(f"{key}.") for field in fields if field.startswith(f"{key}.")]
        if inner or key in fields:
            kept[key] = picked(value, () if key in fields else inner)
    return kept


def value_at(data: Any, path: str | Sequence[str]) -> Any:
    """The value at "meta.next", or None. A key may itself hold a dot, as "@odata.count" does."""
    if isinstance(path, str):
        path = [path] if isinstance(data, dict) and path in data else path.split(".")
    for key in path:
        data = data.get(key) if isinstance(data, dict) else None
    return data


def picked_or_refused(data: Any, fields: Sequence[str]) -> Any:
    """Fields that fit nothing are the author's mistake, and must not pass for an empty result."""
    kept = picked(data, fields)
    if fields and data and not (any(kept) if isinstance(kept, list) else kept):
        raise BusinessError(f"The tool's set-up picks {', '.join(fields)}, which the result lacks.")
    return kept


def result_of(reply: Reply, stated: Stated, parameters: Mapping[str, Any]) -> Any:
    """`parameters` has each query and body parameter of the operation, given or None."""
    data, headers = picked_or_refused(reply.data, stated.fields), reply.headers.copy()
    if reply.is_linked:
        headers["has-more"] = str(bool(reply.next_page))
    if stated.paging is False:
        return data
    if (page := page_of(reply.data, headers, parameters, stated.paging)) is None:
        return data
    if stated.fields:  # the signs of paging are kept, whichever fields are picked
        data = picked(reply.data, [*stated.fields, *page.signs])
    # The answer's caveat ("Only 10 of 25 are shown") reads these beside the list.
    said: dict[str, Any] = {}
    if page.has_more or page.is_unsure:
        said["has_more"] = page.has_more or "unknown"
    if page.total is not None and page.total > page.shown:
        said["total_count"] = page.total
        beside = data.values() if isinstance(data, dict) else [data]
        if [len(value) for value in beside if isinstance(value, list)] != [page.shown]:
            said["shown_count"] = page.shown
    said |= {name: reply.secrets.hidden(headers[name]) for name in page.next_headers}
    in_link = parse_qsl(urlsplit(reply.next_page or "").query)
    if following := {key: value for key, value in in_link if key in parameters}:
        said["next_page_arguments"] = following
    if said:
        data = {**data, **said} if isinstance(data, dict) else {"items": data, **said}
    return Noted(data, page.note)
