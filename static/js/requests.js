/** Calls to the API. */

const PATIENCE_MS = 30_000;

export class Failure extends Error {
  /** @param {number} status 0 where the server was not reached @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }

  /** Whether the failure is temporary, so that the same request may succeed later. */
  get isTemporary() {
    return [0, 401, 408, 429].includes(this.status) || this.status >= 500;
  }
}

/** Signing in again changes the token, so it is read each time. */
export const csrfToken = () => document.cookie.match(/(?:^|; )csrftoken=([^;]+)/)?.[1] ?? "";

/** @param {string} method @param {string} url @param {object} [body] @returns {Promise<any>} */
export async function call(method, url, body, isBackground = false) {
  /** @type {Record<string, string>} */
  const headers = { "Content-Type": "application/json", "X-CSRFToken": csrfToken() };
  // A retry or a poll does not show that anyone is at the screen, so it must not put off the idle time-out.
  if (isBackground) headers["X-Background"] = "1";
  const options = { method, headers, body: body && JSON.stringify(body), signal: AbortSignal.timeout(PATIENCE_MS) };
  const response = await fetch(url, options).catch(() => undefined);
  const answer = await response?.json().catch(() => undefined);
  if (response?.ok && answer !== undefined) return answer;
  // A success that cannot be read was cut off, or is a proxy's page.
  if (!response || response.ok) throw new Failure(0, "The server cannot be reached.");
  throw new Failure(response.status, answer?.detail ?? `The server refused this (${response.status}).`);
}
