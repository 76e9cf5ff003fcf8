"""The group robots of chat apps, at the URL that each app gives.

Some answer a refused message with HTTP 200 and an error code, which Apprise takes for delivery.
"""

import base64
import hashlib
import hmac
import re
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from handrail.storage import clock
from handrail.storage.errors import HandrailError
from handrail.storage.outbox import Rate, TooSoon

if TYPE_CHECKING:
    from requests import Response

_SEND_SECONDS = 10
_LONGEST_PAUSE_SECONDS = 3600

Post = tuple[dict[str, Any], dict[str, str]]
"""A request's JSON body, and what to add to its query."""


@dataclass(frozen=True)
class App:
    name: str
    path: str
    """A pattern. Any host will do, as companies run these apps on their own servers too."""
    rate: Rate
    """Its limit, with a margin for the time on the way."""
    post: Callable[["Robot", str], Post]
    code_field: str | None = None
    """Where its JSON answer has 0 for success. Without one, the status tells."""
    takes_secret: bool = False


@dataclass(frozen=True)
class Robot:
    app: App
    url: str = field(repr=False)
    secret: str | None = field(default=None, repr=False)
    phones: tuple[str, ...] = ()
    """Whom a DingTalk message mentions."""

    @property
    def key(self) -> str:
        """Stands for the URL, which is secret, where its rate is counted."""
        return hashlib.sha256(self.url.encode()).hexdigest()[:32]

    def send(self, text: str) -> None:
        import requests  # httpx would log the URL

        body, query = self.app.post(self, text)
        try:
            response = requests.post(
                self.url, json=body, params=query, timeout=_SEND_SECONDS, allow_redirects=False
            )
        except requests.RequestException as error:  # its text quotes the URL
            raise HandrailError(f"Can't reach {self.app.name}: {type(error).__name__}.") from None
        if self._was_taken(response):
            return
        refusal = (
            f"{self.app.name} refused it: HTTP {response.status_code}, {self._quote(response)}"
        )
        if pause := clock.seconds_to_wait(response.headers.get("Retry-After", "")):
            raise TooSoon(refusal, min(pause, _LONGEST_PAUSE_SECONDS))
        raise HandrailError(refusal)

    def _was_taken(self, response: "Response") -> bool:
        if response.status_code != 200 or self.app.code_field is None:
            return response.status_code == 200
        try:
            return bool(response.json()[self.app.code_field] == 0)
        except (ValueError, LookupError, TypeError):  # such as a proxy's sign-in page
            return False

    def _quote(self, response: "Response") -> str:
        """The start of the answer, on one line, and without the URL's token."""
        answer = " ".join(response.content[:2000].decode(errors="replace").split())
        for token in re.findall(r"[\w-]{16,}", self.url):
            answer = answer.replace(token, "…")
        return answer[:200].replace("\0", "")


def robot_at(url: str, secret: str | None, phones: tuple[str, ...] = ()) -> Robot | None:
    """None if the URL is no chat robot's."""
    address = urlsplit(url)
    for app in _APPS:
        if address.scheme in ("http", "https") and re.search(f"{app.path}/?$", address.path):
            return Robot(app, url, secret, phones)
    return None


def _for_dingtalk(robot: Robot, text: str) -> Post:
    body = {"msgtype": "text", "text": {"content": text}, "at": {"atMobiles": robot.phones}}
    if not robot.secret:
        return body, {}
    now = str(round(time.time() * 1000))
    return body, {"timestamp": now, "sign": _sign(robot.secret, f"{now}\n{robot.secret}")}


def _for_wecom(robot: Robot, text: str) -> Post:
    return {"msgtype": "text", "text": {"content": text}}, {}


def _for_feishu(robot: Robot, text: str) -> Post:
    now = str(round(time.time()))
    signed = {"timestamp": now, "sign": _sign(f"{now}\n{robot.secret}", "")} if robot.secret else {}
    return {"msg_type": "text", "content": {"text": text}, **signed}, {}


def _for_slack(robot: Robot, text: str) -> Post:
    return {"text": text.replace("&", "&amp;")}, {}


def _sign(key: str, message: str) -> str:
    return base64.b64encode(hmac.digest(key.encode(), message.encode(), "sha256")).decode()


_APPS = (
    App("DingTalk", "/robot/send", Rate(20, 65), _for_dingtalk, "errcode", takes_secret=True),
    App("WeCom", "/cgi-bin/webhook/send", Rate(20, 65), _for_wecom, "errcode"),
    App("Feishu", "/bot/v2/hook/[^/]+", Rate(3, 2), _for_feishu, "code", takes_secret=True),
    App("Slack", r"/services/T\w+/B\w+/\w+", Rate(1, 1.1), _for_slack),
)
