/**
 * Sends each edit to the server exactly once, and shows where saving stands.
 *
 * One request is under way at a time. It carries the whole draft, the revision that it builds on, and an id.
 * It is repeated unchanged until the server answers; edits made meanwhile go in the next one. If another tab
 * has saved since, the two drafts are merged and the result is sent.
 */

import { find } from "../dom.js";
import { call, Failure } from "../requests.js";

// This delay lets the edit be drawn first, and lets an immediate submission replace the save.
const DELAY_MS = 60;
const LONGEST_RETRY_MS = 4_000;
// How often to ask whether the note on screen still exists.
const CHECK_MS = 10_000;
// A longer pause than this is time away, not time spent reading.
const LONGEST_PAUSE_S = 120;
/** @type {Record<number, string>} */
const CAUSES = { 0: "no connection", 401: "you are signed out", 507: "the server's disk is full" };

/**
 * The state of saving one item. A submitted item can still be in transit while the next is on screen.
 * @typedef {object} SaveState
 * @property {string} url of the assignment or dispute
 * @property {number} revision
 * @property {Draft} saved the draft at that revision
 * @property {Draft} draft
 * @property {boolean} isChanged
 * @property {number} seconds
 * @property {(item: any, saving: SaveState) => Promise<void>} mergeIn merges in the item as the server has it
 */

export class Saver {
  #status = find("#save-state");
  #signIn = find("#sign-in");
  /** @type {Promise<unknown>} */
  #queue = Promise.resolve();
  #waiting = 0;
  /** Set by `start`, before any use. */
  #saving = /** @type {SaveState} */ ({ seconds: 0 });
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
    return this.#saving.isChanged || this.#waiting > 0;
  }

  /** Whether saving is held up, or was refused. */
  get isInTrouble() {
    return this.#status.dataset.state === "bad";
  }

  /** @param {string} url @param {number} revision @param {Draft} draft @param {SaveState["mergeIn"]} mergeIn */
  start(url, revision, draft, mergeIn) {
    this.#saving = { url, revision, saved: draft, draft, isChanged: false, seconds: 0, mergeIn };
    [this.#refusal, this.#lastActive] = ["", performance.now()];
    this.#showState();
  }

  /** @param {Draft} draft */
  changed(draft) {
    Object.assign(this.#saving, { draft, isChanged: true });
    this.#showState();
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.flush(), DELAY_MS);
  }

  /** Save now. The answer says whether everything is saved. */
  async flush(saving = this.#saving) {
    try {
      await this.#inTurn(async () => saving.isChanged && this.#send(saving, "PUT", "draft/", {}));
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      if (saving === this.#saving) this.#refusal = error.message;
      this.#showState();
      if (error.status === 404) this.#leaveIfShown(saving);
    }
    return !saving.isChanged;
  }

  /** Send the draft to be submitted, skipped or finished. If that is refused, the draft is still saved. @param {string} path @param {object} more */
  async sendFinal(path, more) {
    const saving = this.#saving;
    clearTimeout(this.#timer);
    this.#countTime();
    try {
      return await this.#inTurn(() => this.#send(saving, "POST", path, more));
    } catch (error) {
      await this.flush(saving);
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
    const saving = this.#saving;
    try {
      const { revision } = await call("GET", `${saving.url}revision/`, undefined, true);
      // A dialog is about the draft as it was when it opened.
      if (!refreshes || saving !== this.#saving || this.hasUnsaved || document.querySelector("dialog[open]")) return;
      if (revision > saving.revision) await this.#inTurn(() => this.#catchUp(saving));
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      if (error.status === 404) this.#leaveIfShown(saving);
    }
  }

  /** Reloads if the note was erased or taken from this user, which also clears it from the tab's memory. @param {SaveState} saving */
  async #leaveIfShown(saving) {
    if (saving !== this.#saving || this.isGone) return;
    this.isGone = true;
    for (const shown of document.querySelectorAll("main, #about, dialog.asking")) shown.toggleAttribute("hidden", true);
    // The item before this one may still be on its way.
    await this.#queue;
    location.reload();
  }

  /** @param {SaveState} saving */
  async #catchUp(saving) {
    await saving.mergeIn(await call("GET", saving.url), saving);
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

  /** @param {SaveState} saving @param {string} method @param {string} path @param {object} more */
  async #send(saving, method, path, more) {
    for (;;) {
      const request = crypto.getRandomValues(new Uint32Array(4)).join("-");
      const { url, draft, revision } = saving;
      const body = { ...draft, ...more, request, revision, seconds: Math.min(saving.seconds, 86_400) };
      try {
        const answer = await this.#untilAnswered((isRetry) => call(method, url + path, body, isRetry));
        Object.assign(saving, { revision: answer.revision, saved: draft, isChanged: saving.draft !== draft });
        saving.seconds -= body.seconds;
        this.#refusal = "";
        return answer;
      } catch (error) {
        if (!(error instanceof Failure) || error.status !== 409) throw error;
        this.#show("saving", "Saving…");
        await this.#untilAnswered(() => this.#catchUp(saving));
        // The conflict was not one of revisions, so sending again cannot help.
        if (saving.revision === revision) throw error;
      }
    }
  }

  /** @param {(isRetry: boolean) => Promise<any>} request */
  async #untilAnswered(request) {
    for (let attempt = 0; ; attempt++) {
      try {
        return await request(attempt > 0);
      } catch (error) {
        if (!(error instanceof Failure) || !error.isTemporary) throw error;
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
    this.#saving.seconds += Math.min((now - this.#lastActive) / 1000, LONGEST_PAUSE_S);
    this.#lastActive = now;
  }
}
