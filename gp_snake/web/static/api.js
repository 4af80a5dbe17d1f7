// Calls to the server. A failure throws an Error with the HTTP `status`, which is 0 if the server
// did not answer.

import { notify } from "./dom.js";

export const UNREACHABLE = 0;
const BUSY = 429, AGAIN_MS = 1000;
export const WAITING = "The server does not answer. This page goes on once it is back.";
const NOT_DONE = "The server does not answer, so that was not done. Try again once it is back.";

export async function api(path, method = "GET", body = undefined) {
  let response, answer;
  try {
    const headers = { "content-type": "application/json" };
    response = await fetch(`api/${path}`, { method, headers, body: JSON.stringify(body) });
    answer = response.status === 500 ? { error: "The server failed. Its terminal says more." } : await response.json();
  } catch {
    throw Object.assign(new Error(NOT_DONE), { status: UNREACHABLE });
  }
  if (response.ok) return answer;
  throw Object.assign(new Error(answer.error ?? response.statusText), { status: response.status, fault: answer.fault });
}

export const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

// Repeats a request until the server answers, so use it only for a request that changes nothing.
// Once `signal` has aborted, it rejects with an AbortError, so that a late answer is never shown.
export async function patiently(signal, ...request) {
  for (let wasUnreachable = false; ; await sleep(AGAIN_MS)) {
    signal.throwIfAborted();
    const { answer, error } = await api(...request).then((answer) => ({ answer }), (error) => ({ error }));
    signal.throwIfAborted();
    if (error?.status === UNREACHABLE) notify(WAITING);
    else if (wasUnreachable) notify(null);
    wasUnreachable = error?.status === UNREACHABLE;
    if (!error) return answer;
    if (!wasUnreachable && error.status !== BUSY) throw error;
  }
}

// Fetches `path` every `milliseconds` and calls `onAnswer` with the answer, until `signal` aborts.
export async function keepFresh(signal, path, milliseconds, onAnswer) {
  for (let hasFailed = false; ; ) {
    await sleep(milliseconds);
    try {
      onAnswer(await patiently(signal, path));
      if (hasFailed) notify(null);
      hasFailed = false;
    } catch (error) {
      if (error.status === undefined) throw error;
      notify(error.message);
      hasFailed = true;
    }
  }
}

// Returns a function that makes a new signal and aborts its previous one, so that only the latest
// request counts.
export function latestOnly(signal) {
  let latest = new AbortController();
  return () => {
    latest.abort();
    return AbortSignal.any([signal, (latest = new AbortController()).signal]);
  };
}
