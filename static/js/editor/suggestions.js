/** A model's suggestions in an assisted batch. None is in the draft until it is accepted. */

import { element } from "../dom.js";
import { markOf } from "../note/picture.js";
import { twinIn, withAnswer, withLabelledSpan } from "./edits.js";
import { choices, heading, keyButton, section } from "./panel.js";

/** @typedef {{id: string, topic: string, span?: Span, answer?: string[]}} Suggestion */

export class Suggestions {
  /** @type {Suggestion[]} */
  #all = [];
  /** @type {string | undefined} */
  #picked;
  /** The suggestions that were dismissed when the note was last drawn. @type {string[]} */
  #dismissed = [];
  /** The draft that was refused for its undecided suggestions. @type {Draft | undefined} */
  #warnedOf;

  /** @param {Workspace} work */
  constructor(work) {
    this.work = work;
    work.watchers.push(() => {
      this.#followUndo();
      section("#suggestion", [this.current, this.pending.length], () => this.#card());
    });
  }

  /** @param {Assignment} assignment @param {Scheme} scheme */
  load({ suggestions, start, end, locked }, scheme) {
    const { spans = [], answers = {} } = (!locked && suggestions) || {};
    /** @param {Span} span */
    const fits = ({ label, ranges }) =>
      scheme.labels.some(({ id }) => id === label) && ranges.every((range) => start <= range[0] && range[1] <= end);
    [this.#picked, this.#dismissed] = [undefined, []];
    this.#all = [
      ...spans
        .filter(fits)
        .sort((a, b) => a.ranges[0][0] - b.ranges[0][0])
        .map((span) => ({ id: `span ${span.id}`, topic: span.label, span })),
      ...scheme.questions
        .filter((question) => answers[question.id]?.every((answer) => question.answers.includes(answer)))
        .map(({ id }) => ({ id: `answer ${id}`, topic: id, answer: answers[id] })),
    ];
  }

  get pending() {
    const { markup, draft } = this.work;
    return this.#all.filter(
      ({ id, topic, span }) =>
        !draft.dismissed?.includes(id) && !(span ? twinIn(markup, topic, span.ranges) : markup.answers?.[topic]),
    );
  }

  /** @returns {Suggestion | undefined} */
  get current() {
    const { pending } = this;
    return pending.find(({ id }) => id === this.#picked) ?? pending[0];
  }

  /** @returns {Mark[]} */
  marks() {
    return this.pending.flatMap(({ id, span }) =>
      span ? [{ ...markOf(span, this.work.scheme), id, look: "offered" }] : [],
    );
  }

  /** @param {string} id */
  pick(id) {
    this.#picked = id;
  }

  /** @param {boolean} isAccepted */
  decide(isAccepted) {
    const { work, current, pending } = this;
    if (!current || !work.mayEdit()) return;
    const { span, topic } = current;
    let { markup } = work;
    if (isAccepted && span) {
      const isAllowed = (/** @type {string} */ id) => work.scheme.attributesFor(topic).some((one) => one.id === id);
      const attributes = Object.fromEntries(Object.entries(span.attributes ?? {}).filter(([id]) => isAllowed(id)));
      const own = { id: work.newId("T"), label: topic, ranges: span.ranges, attributes };
      markup = withLabelledSpan(markup, own, work);
    } else if (isAccepted) markup = withAnswer(markup, topic, current.answer);
    this.#picked = pending[pending.indexOf(current) + 1]?.id;
    work.chosen = undefined;
    // Just inside the span, so that "[" picks it for a correction.
    if (span) work.cursor = span.ranges[0][0] + 1;
    work.change({ markup, dismissed: [...(work.draft.dismissed ?? []), current.id] }, span?.ranges[0][0]);
    const next = this.current?.span;
    if (next) work.view.reveal(next.ranges[0]);
    else if (isAccepted && !span) work.screen.answered?.();
  }

  /** Undecided suggestions look like spans but are not submitted, so the first attempt only warns. */
  mayLeaveOut() {
    const { work, pending } = this;
    if (!pending.length || this.#warnedOf === work.draft) return true;
    this.#warnedOf = work.draft;
    const count = pending.length === 1 ? "1 suggestion is" : `${pending.length} suggestions are`;
    work.say(`${count} undecided, and would be left out. Accept with =, or press Enter again to submit anyway.`);
    return false;
  }

  /** Go back to the suggestion whose decision was taken back. */
  #followUndo() {
    const { work } = this;
    const before = this.#dismissed;
    this.#dismissed = work.draft.dismissed ?? [];
    if (before.length <= this.#dismissed.length) return;
    this.#picked = before.at(-1);
    const span = this.current?.span;
    if (span) work.view.reveal(span.ranges[0]);
    work.refresh();
  }

  #card() {
    const { current, work } = this;
    if (!current) return [];
    const { span, answer, topic } = current;
    const what = span ? `“${work.text.quote(span.ranges)}”` : answer?.join(", ") || "None of them";
    const name = span ? markOf(span, work.scheme).name : work.scheme.name(topic);
    return [
      heading("Suggested by a model", element("span", { class: "muted" }, `${this.pending.length} left`)),
      element("p", {}, element("strong", {}, name), ` ${what}`),
      choices(
        keyButton("Accept", "=", () => this.decide(true)),
        keyButton("Reject", "-", () => this.decide(false)),
      ),
    ];
  }
}
