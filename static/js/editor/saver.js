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

/**
 * One item's saving. The item that was just handed in can still be on its way while the next is on screen.
 * @typedef {{url: string, revision: number, draft: Draft, isChanged: boolean, seconds: number}} Ledger
 */

export class Saver {
  #status = find("#save-state");
  #signIn = find("#sign-in");
  /** @type {Promise<unknown>} */
  #queue = Promise.resolve();
  #waiting = 0;
  /** @type {Ledger} */
  #ledger = { url: "", revision: 0, draft: { markup: {} }, isChanged: false, seconds: 0 };
  #refusal = "";
  #lastActive = performance.now();
  #timer = 0;

  constructor() {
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
    return this.#ledger.isChanged || this.#waiting > 0;
  }

  /** Whether saving is held up, or was refused. */
  get isInTrouble() {
    return this.#status.dataset.state === "bad";
  }

  /** @param {string} url of the assignment or dispute @param {number} revision @param {Draft} draft */
  start(url, revision, draft) {
    this.#ledger = { url, revision, draft, isChanged: false, seconds: 0 };
    [this.#refusal, this.#lastActive] = ["", performance.now()];
    this.#showState();
  }

  /** @param {Draft} draft */
  changed(draft) {
    Object.assign(this.#ledger, { draft, isChanged: true });
    this.#showState();
    clearTimeout(this.#timer);
    this.#timer = window.setTimeout(() => this.flush(), DELAY_MS);
  }

  /** Save now. The answer says whether everything is saved. */
  async flush(ledger = this.#ledger) {
    try {
      await this.#inTurn(async () => ledger.isChanged && this.#send(ledger, "PUT", "draft/", {}));
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      this.#refusal = error.status === 404 ? "this item is no longer yours." : error.message;
      this.#showState();
    }
    return !ledger.isChanged;
  }

  /** Send the draft to be submitted, skipped or finished. If that is refused, the draft is still saved. @param {string} path @param {object} more */
  async handIn(path, more) {
    const ledger = this.#ledger;
    clearTimeout(this.#timer);
    this.#countTime();
    try {
      return await this.#inTurn(() => this.#send(ledger, "POST", path, more));
    } catch (error) {
      await this.flush(ledger);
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

  /** @param {Ledger} ledger @param {string} method @param {string} path @param {object} more */
  async #send(ledger, method, path, more) {
    const request = crypto.getRandomValues(new Uint32Array(4)).join("-");
    const { url, draft, revision } = ledger;
    const body = { ...draft, ...more, request, revision, seconds: Math.min(ledger.seconds, 86_400) };
    for (let attempt = 0, isInConflict = false; ; attempt++) {
      try {
        if (isInConflict) body.revision = (await call("GET", url)).revision;
        isInConflict = false;
        const answer = await call(method, url + path, body, attempt > 0);
        ledger.revision = answer.revision;
        ledger.seconds -= body.seconds;
        ledger.isChanged = ledger.draft !== draft;
        this.#refusal = "";
        return answer;
      } catch (error) {
        if (!(error instanceof Failure) || !(error.isPassing || error.status === 409)) throw error;
        if (error.status === 409) {
          await this.#settleConflict(ledger, error);
          isInConflict = true;
          continue;
        }
        this.#signIn.hidden = error.status !== 401;
        this.#show("bad", `Not saved yet: ${CAUSES[error.status] ?? "the server is not ready"}. Keep this tab open.`);
        await new Promise((wake) => setTimeout(wake, Math.min(250 * 2 ** attempt, LONGEST_RETRY_MS)));
      }
    }
  }

  /** Returns only if this tab's version is to replace the saved one. @param {Ledger} ledger @param {Failure} conflict */
  async #settleConflict(ledger, conflict) {
    const isOnScreen = ledger === this.#ledger;
    this.#show("bad", "Not saved: changed elsewhere");
    const choice = await choose(
      `${isOnScreen ? "This item" : "The item that you just submitted"} was changed elsewhere`,
      "It was saved from another tab or window after you opened it here. Which version do you want?",
      ["Load the saved version", "Replace it with this tab's"],
    );
    if (choice === 1) return;
    ledger.isChanged = false;
    if (!isOnScreen) throw conflict;
    this.#waiting = 0;
    location.reload();
    await new Promise(() => {});
  }

  #showState() {
    if (this.#waiting && this.isInTrouble) return;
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
    this.#ledger.seconds += Math.min((now - this.#lastActive) / 1000, LONGEST_PAUSE_S);
    this.#lastActive = now;
  }
}
