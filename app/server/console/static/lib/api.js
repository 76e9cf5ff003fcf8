// The JSON API. A refusal is thrown as an ApiError whose message can be shown as it is.

import { words } from "./words.js";

const t = words({
  unreachable: ["Can't reach the server.", "无法连接服务器。"],
  failed: ["The server answered with error {status}.", "服务器返回错误 {status}。"],
});

export class ApiError extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** It fires "signed-out" when the server no longer knows the caller. */
export const server = new EventTarget();

export function apiUrl(path, query = {}) {
  const url = new URL(`../api${path}`, location.href);
  for (const [name, value] of Object.entries(query)) {
    if (value) url.searchParams.set(name, value);
  }
  return url;
}

export const get = async (path, query) => (await send("GET", path, query)).json();
export const post = async (path, body, query) => (await send("POST", path, query, body)).json();

/** The objects of a response that has one on each line, as they arrive. */
export async function* postForLines(path, body, query) {
  const response = await send("POST", path, query, body);
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  while (true) {
    const { done, value } = await reader.read().catch(unreachable);
    if (done) return;
    const lines = (rest + value).split("\n");
    rest = lines.pop();
    for (const line of lines) yield JSON.parse(line);
  }
}

export async function send(method, path, query, body) {
  const response = await fetch(apiUrl(path, query), {
    method,
    // Another site can't set a header of ours, so it marks a write as the console's own.
    headers: { "Content-Type": "application/json", "X-Handrail-Console": "1" },
    body: body && JSON.stringify(body),
  }).catch(unreachable);
  if (response.ok) return response;
  if (response.status === 401) server.dispatchEvent(new Event("signed-out"));
  const { detail } = await response.json().catch(() => ({}));
  const message = Array.isArray(detail) ? detail.map((fault) => fault.msg).join("; ") : detail;
  throw new ApiError(response.status, message || t("failed", { status: response.status }));
}

function unreachable() {
  throw new ApiError(0, t("unreachable"));
}
