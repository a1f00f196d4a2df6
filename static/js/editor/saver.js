/**
 * Sends each edit to the server exactly once, and shows where saving stands.
 *
 * One request is under way at a time. It carries the whole draft, the revision that it builds on, and an id.
 * It is repeated unchanged until the server answers; edits made meanwhile go in the next one.
 */

import { find } from "../dom.js";
import { choose } from "./dialogs.js";
import { call, Failure } from "./requests.js";

// Long enough to let the edit be drawn first, and a submission that follows at once take its place.
const DELAY_MS = 60;
const LONGEST_RETRY_MS = 4_000;
// A longer pause than this is time away, not time spent reading.
const LONGEST_PAUSE_S = 120;
/** @type {Record<number, string>} */
const CAUSES = { 0: "no connection", 401: "you are signed out", 507: "the server's disk is full" };

export class Saver {
  #status = find("#save-state");
  #signIn = find("#sign-in");
  /** @type {Promise<unknown>} */
  #queue = Promise.resolve();
  #waiting = 0;
  #isChanged = false;
  #refusal = "";
  #url = "";
  #revision = 0;
  #seconds = 0;
  #lastActive = performance.now();
  #timer = 0;

  /** @param {() => Draft} current */
  constructor(current) {
    this.current = current;
    addEventListener("beforeunload", (event) => {
      if (this.hasUnsaved) event.preventDefault();
    });
    for (const name of ["keydown", "pointerdown", "pointermove", "wheel"]) {
      addEventListener(name, () => this.#countTime(), { capture: true, passive: true });
    }
    document.addEventListener("visibilitychange", () => {
      if (document.hidden) this.#countTime();
      else this.#lastActive = performance.now();
    });
  }

  get hasUnsaved() {
    return this.#isChanged || this.#waiting > 0;
  }

  /** @param {string} url of the assignment or dispute @param {number} revision */
  start(url, revision) {
    [this.#url, this.#revision, this.#seconds, this.#lastActive] = [url, revision, 0, performance.now()];
    this.#showState();
  }

  changed() {
    this.#isChanged = true;
    this.#showState();
    clearTimeout(this.#timer);
    this.#timer = window.setTimeout(() => this.flush(), DELAY_MS);
  }

  /** Save now. The answer says whether everything is saved. */
  async flush() {
    try {
      await this.#inTurn(async () => this.#isChanged && this.#send("PUT", "draft/", {}));
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      this.#refusal = error.status === 404 ? "this item is no longer yours." : error.message;
      this.#showState();
    }
    return !this.#isChanged;
  }

  /** Send the draft to be submitted, skipped or finished. @param {string} path @param {object} more */
  async handIn(path, more) {
    clearTimeout(this.#timer);
    try {
      return await this.#inTurn(() => this.#send("POST", path, more));
    } catch (error) {
      this.flush();
      throw error;
    }
  }

  /** @param {() => Promise<any>} task */
  #inTurn(task) {
    this.#waiting++;
    this.#showState();
    const done = this.#queue.then(task).finally(() => {
      this.#waiting--;
      this.#showState();
    });
    this.#queue = done.catch(() => undefined);
    return done;
  }

  /** @param {string} method @param {string} path @param {object} more */
  async #send(method, path, more) {
    this.#countTime();
    const request = crypto.getRandomValues(new Uint32Array(4)).join("-");
    const [draft, seconds] = [this.current(), Math.min(this.#seconds, 86_400)];
    const body = { ...draft, ...more, request, seconds, revision: this.#revision };
    for (let attempt = 0, isInConflict = false; ; attempt++) {
      try {
        if (isInConflict) body.revision = (await call("GET", this.#url)).revision;
        isInConflict = false;
        const answer = await call(method, this.#url + path, body, attempt > 0);
        [this.#revision, this.#refusal] = [answer.revision, ""];
        this.#seconds -= seconds;
        this.#isChanged = this.current() !== draft;
        return answer;
      } catch (error) {
        if (!(error instanceof Failure) || !(error.isPassing || error.status === 409)) throw error;
        if (error.status === 409) {
          await this.#settleConflict();
          isInConflict = true;
          continue;
        }
        this.#signIn.hidden = error.status !== 401;
        this.#show("bad", `Not saved yet: ${CAUSES[error.status] ?? "the server is not ready"}. Keep this tab open.`);
        await new Promise((wake) => setTimeout(wake, Math.min(250 * 2 ** attempt, LONGEST_RETRY_MS)));
      }
    }
  }

  /** Returns only if this tab's version is to replace the saved one. */
  async #settleConflict() {
    this.#show("bad", "Not saved: changed elsewhere");
    const choice = await choose(
      "This item was changed elsewhere",
      "It was saved from another tab or window after you opened it here. Which version do you want?",
      ["Load the saved version", "Replace it with this tab's"],
    );
    if (choice === 1) return;
    [this.#isChanged, this.#waiting] = [false, 0];
    location.reload();
    await new Promise(() => {});
  }

  #showState() {
    if (this.#waiting && this.#status.dataset.state === "bad") return;
    this.#signIn.hidden = true;
    if (this.#refusal) this.#show("bad", `Not saved: ${this.#refusal}`);
    else if (this.hasUnsaved) this.#show("saving", "Saving…");
    else this.#show("saved", "Saved");
  }

  /** @param {string} state @param {string} words */
  #show(state, words) {
    if (this.#status.textContent === words) return;
    this.#status.dataset.state = state;
    // Screen readers are told of trouble only, not of every save.
    this.#status.setAttribute("aria-live", state === "bad" ? "assertive" : "off");
    this.#status.textContent = words;
  }

  #countTime() {
    const now = performance.now();
    this.#seconds += Math.min((now - this.#lastActive) / 1000, LONGEST_PAUSE_S);
    this.#lastActive = now;
  }
}
