/**
 * Sends each edit to the server exactly once, and shows where saving stands.
 *
 * One request is under way at a time. It carries the whole draft, the revision that it builds on, and an id.
 * It is repeated unchanged until the server answers; edits made meanwhile go in the next one. If another tab
 * has saved since, the two drafts are merged and the result is sent.
 */

import { find } from "../dom.js";
import { call, Failure } from "./requests.js";

// Long enough to let the edit be drawn first, and a submission that follows at once take its place.
const DELAY_MS = 60;
const LONGEST_RETRY_MS = 4_000;
// How often to ask whether the note on screen still exists.
const CHECK_MS = 10_000;
// A longer pause than this is time away, not time spent reading.
const LONGEST_PAUSE_S = 120;
/** @type {Record<number, string>} */
const CAUSES = { 0: "no connection", 401: "you are signed out", 507: "the server's disk is full" };

/**
 * One item's saving. The item that was just handed in can still be on its way while the next is on screen.
 * @typedef {object} Ledger
 * @property {string} url of the assignment or dispute
 * @property {number} revision
 * @property {Draft} saved the draft at that revision
 * @property {Draft} draft
 * @property {boolean} isChanged
 * @property {number} seconds
 * @property {(item: any, ledger: Ledger) => Promise<void>} mergeIn brings the ledger up to the item as it is saved
 */

export class Saver {
  #status = find("#save-state");
  #signIn = find("#sign-in");
  /** @type {Promise<unknown>} */
  #queue = Promise.resolve();
  #waiting = 0;
  /** Set by `start`, before any use. */
  #ledger = /** @type {Ledger} */ ({ seconds: 0 });
  #refusal = "";
  #lastActive = performance.now();
  #timer = 0;
  /** Whether the item on screen has ceased to exist, so that nothing of it can be saved. */
  isGone = false;

  constructor() {
    addEventListener("beforeunload", (event) => {
      if (this.hasUnsaved && !this.isGone) event.preventDefault();
    });
    for (const name of ["keydown", "pointerdown", "pointermove", "wheel"]) {
      addEventListener(name, () => this.#countTime(), { capture: true, passive: true });
    }
    document.addEventListener("visibilitychange", () => {
      if (document.hidden) this.#countTime();
      else {
        this.#lastActive = performance.now();
        this.#check(true);
      }
    });
    addEventListener("focus", () => this.#check(true));
    setInterval(() => this.#check(false), CHECK_MS);
  }

  get hasUnsaved() {
    return this.#ledger.isChanged || this.#waiting > 0;
  }

  /** Whether saving is held up, or was refused. */
  get isInTrouble() {
    return this.#status.dataset.state === "bad";
  }

  /** @param {string} url @param {number} revision @param {Draft} draft @param {Ledger["mergeIn"]} mergeIn */
  start(url, revision, draft, mergeIn) {
    this.#ledger = { url, revision, saved: draft, draft, isChanged: false, seconds: 0, mergeIn };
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
      if (ledger === this.#ledger) this.#refusal = error.message;
      this.#showState();
      if (error.status === 404) this.#leaveIfShown(ledger);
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
      this.#check(false);
      throw error;
    }
  }

  /** Send other work that must not be lost, and is harmless to repeat. It counts as unsaved until it arrives. @param {string} url @param {object} body */
  deliver(url, body) {
    return this.#inTurn(() => this.#untilAnswered((isRetry) => call("POST", url, body, isRetry)));
  }

  /** Ask whether the item still exists. @param {boolean} refreshes whether to take in what another tab has saved */
  async #check(refreshes) {
    const ledger = this.#ledger;
    try {
      const { revision } = await call("GET", `${ledger.url}revision/`, undefined, true);
      // A dialog is about the draft as it was when it opened.
      if (!refreshes || ledger !== this.#ledger || this.hasUnsaved || document.querySelector("dialog[open]")) return;
      if (revision > ledger.revision) await this.#inTurn(() => this.#catchUp(ledger));
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      if (error.status === 404) this.#leaveIfShown(ledger);
    }
  }

  /** The note was erased, or taken from this user. Reloading clears it from the tab's memory too. @param {Ledger} ledger */
  async #leaveIfShown(ledger) {
    if (ledger !== this.#ledger || this.isGone) return;
    this.isGone = true;
    for (const shown of document.querySelectorAll("main, #about, dialog.asking")) shown.toggleAttribute("hidden", true);
    // The item before this one may still be on its way.
    await this.#queue;
    location.reload();
  }

  /** @param {Ledger} ledger */
  async #catchUp(ledger) {
    await ledger.mergeIn(await call("GET", ledger.url), ledger);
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
    for (;;) {
      const request = crypto.getRandomValues(new Uint32Array(4)).join("-");
      const { url, draft, revision } = ledger;
      const body = { ...draft, ...more, request, revision, seconds: Math.min(ledger.seconds, 86_400) };
      try {
        const answer = await this.#untilAnswered((isRetry) => call(method, url + path, body, isRetry));
        Object.assign(ledger, { revision: answer.revision, saved: draft, isChanged: ledger.draft !== draft });
        ledger.seconds -= body.seconds;
        this.#refusal = "";
        return answer;
      } catch (error) {
        if (!(error instanceof Failure) || error.status !== 409) throw error;
        this.#show("saving", "Saving…");
        await this.#untilAnswered(() => this.#catchUp(ledger));
        // The conflict was not one of revisions, so sending again cannot help.
        if (ledger.revision === revision) throw error;
      }
    }
  }

  /** @param {(isRetry: boolean) => Promise<any>} request */
  async #untilAnswered(request) {
    for (let attempt = 0; ; attempt++) {
      try {
        return await request(attempt > 0);
      } catch (error) {
        if (!(error instanceof Failure) || !error.isPassing) throw error;
        this.#signIn.hidden = error.status !== 401;
        this.#show("bad", `Not saved yet: ${CAUSES[error.status] ?? "the server is not ready"}. Keep this tab open.`);
        await new Promise((wake) => setTimeout(wake, Math.min(250 * 2 ** attempt, LONGEST_RETRY_MS)));
      }
    }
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
