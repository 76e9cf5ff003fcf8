"""The group robots of four chat apps, on loopback. Each checks and answers as its app does."""

import base64
import hmac
import json
import time
from collections import defaultdict
from urllib.parse import parse_qsl, urlsplit

from support.api import Api

TOKEN, SECRET = "0123456789abcdef0123", "SECfedcba9876543210"
PATHS = {
    "dingtalk": "/robot/send?access_token={}",
    "wecom": "/cgi-bin/webhook/send?key={}",
    "feishu": "/open-apis/bot/v2/hook/{}",
    "slack": "/services/T0001/B0001/{}",
}


def _signature(key, message):
    return base64.b64encode(hmac.digest(key.encode(), message.encode(), "sha256")).decode()


class ChatApps(Api):
    """Each robot has the token `TOKEN`. Those that can be signed want `SECRET`."""

    def __init__(self):
        super().__init__()
        self.texts, self.too_fast = defaultdict(list), 0
        self._asked_at = defaultdict(list)

    def channel(self, app, token=TOKEN, secret=SECRET, **fields):
        signed = {"secret": secret} if app in ("dingtalk", "feishu") else {}
        return {"url": self.url + PATHS[app].format(token), **signed, **fields}

    def answer(self, request):
        self.requests.append(request)
        target = request.target
        [app] = [app for app, path in PATHS.items() if target.startswith(path.format(""))]
        query, body = dict(parse_qsl(urlsplit(target).query)), json.loads(request.content)
        return self.before(request) or getattr(self, f"_{app}")(TOKEN in target, query, body)

    def _is_over(self, app, messages, seconds):
        now = time.monotonic()
        is_over = sum(now - at < seconds for at in self._asked_at[app]) >= messages
        self._asked_at[app].append(now)
        self.too_fast += is_over
        return is_over

    def _dingtalk(self, is_known, query, body):
        at = query.get("timestamp", "0")
        is_fresh = abs(int(at) / 1000 - time.time()) < 3600
        if not is_known:
            code, words = 300001, "token is not exist"
        elif not (is_fresh and query["sign"] == _signature(SECRET, f"{at}\n{SECRET}")):
            code, words = 310000, "sign not match"
        elif self._is_over("dingtalk", 20, 60):
            code, words = 130101, "send too fast"
        else:
            code, words = 0, "ok"
            self.texts["dingtalk"].append(body[body["msgtype"]]["content"])
        return 200, {"errcode": code, "errmsg": words}, {}

    def _wecom(self, is_known, query, body):
        text = body[body["msgtype"]]["content"]
        if not is_known:
            code, words = 93000, f"invalid webhook url, key {query['key']}"
        elif len(text.encode()) > 2048:
            code, words = 40058, "text.content exceed max length 2048"
        elif self._is_over("wecom", 20, 60):
            code, words = 45009, "api freq out of limit"
        else:
            code, words = 0, "ok"
            self.texts["wecom"].append(text)
        return 200, {"errcode": code, "errmsg": words}, {}

    def _feishu(self, is_known, query, body):
        at = body.get("timestamp", "0")
        is_fresh = abs(int(at) - time.time()) < 3600
        if not is_known:
            code, words = 19001, "incoming webhook access token invalid"
        elif not (is_fresh and body["sign"] == _signature(f"{at}\n{SECRET}", "")):
            code, words = 19021, "sign match fail"
        elif self._is_over("feishu", 5, 1):
            code, words = 11232, "frequency limited"
        else:
            code, words = 0, "success"
            self.texts["feishu"].append(body["content"][body["msg_type"]])
        return 200, {"code": code, "msg": words, "data": {}}, {}

    def _slack(self, is_known, query, body):
        if not is_known:
            return 403, b"invalid_token", {}
        if self._is_over("slack", 2, 1):  # one a second, and it lets a short burst pass
            return 429, b"rate_limited", {"Retry-After": "1"}
        self.texts["slack"].append(body["text"])
        return 200, b"ok", {}
