/** What each decision does to the result. */

import { redirected, spanIn, withAnswer, withAttribute, withLabelledSpan, withSpan } from "../editor/edits.js";
import { attributesOf } from "../note/picture.js";

/** @typedef {import("../editor/workspace.js").Workspace} Workspace */

/** @param {Difference} difference */
export const isAboutSpan = ({ kinds }) => !["attribute", "relation", "answer"].includes(kinds[0]);

/** An attribute or relation needs no decision once its span is out. @param {Difference} difference @param {Set<string>} present */
export const isMoot = (difference, present) =>
  !isAboutSpan(difference) && !(difference.spans ?? []).every((id) => present.has(id));

/** @param {{parts?: Markup}} option */
const holdsAnything = ({ parts = {} }) => Object.keys(parts).length > 0;

/** @param {Difference} difference */
export const canKeepAll = ({ kinds, options }) =>
  !["attribute", "answer"].includes(kinds[0]) && options.filter(holdsAnything).length > 1;

/** The id under which "keep both" adds a further option's span. @param {Dispute} dispute @param {Difference} difference @param {number} index */
function spareId(dispute, difference, index) {
  return `T${dispute.next_number + dispute.differences.indexOf(difference) * dispute.parties.length + index}`;
}

/** The first number that neither the server's ids nor the spare ones use. @param {Dispute} dispute */
export const firstFreeNumber = (dispute) => dispute.next_number + dispute.differences.length * dispute.parties.length;

/**
 * The result with a choice made. Links to a span that is taken out stay, unseen, in case it is taken
 * again; the server drops them at the finish.
 * @param {Workspace} work @param {Dispute} dispute @param {Difference} difference @param {string} choice
 * @returns {Markup}
 */
export function decided(work, dispute, difference, choice) {
  const { options, attribute, kinds, spans: [id] = [], topics: [topic] = [] } = difference;
  const taken = choice === "both" ? options.filter(holdsAnything) : options.filter((_, index) => `${index}` === choice);
  let { markup } = work;
  if (attribute) return withAttribute(markup, id, attribute, taken[0]?.value);
  if (kinds[0] === "answer") return withAnswer(markup, topic, taken[0]?.parts?.answers?.[topic]);
  if (kinds[0] === "relation") {
    markup = options.reduce((rest, { parts = {} }) => withoutLinks(rest, parts), markup);
    return taken.reduce((rest, { parts = {} }) => withLinks(withoutLinks(rest, parts), parts), markup);
  }

  const own = new Set([id, ...options.map((_, index) => spareId(dispute, difference, index))]);
  const earlier = markup.events?.filter((event) => own.has(event.trigger)) ?? [];
  markup = { ...markup, spans: markup.spans?.filter((span) => !own.has(span.id)) };
  const [first, ...further] = taken.flatMap(({ parts }) =>
    parts?.spans ? [{ span: parts.spans[0], events: parts.events ?? [] }] : [],
  );
  if (!first) return markup;
  const events = first.events.map((event) => ({
    ...event,
    arguments: earlier.find((one) => one.id === event.id)?.arguments,
  }));
  markup = withSpan(
    { ...markup, events: [...(markup.events ?? []).filter((event) => !own.has(event.trigger)), ...events] },
    first.span,
  );
  // Attributes that were decided already stay decided.
  for (const other of dispute.differences) {
    const made = work.draft.decisions?.[other.id]?.choice;
    if (other.attribute && other.spans?.[0] === id && made) {
      markup = withAttribute(markup, id, other.attribute, other.options[Number(made)]?.value);
    }
  }
  further.forEach(({ span, events }, index) => {
    const attributes = attributesOf({ events }, span);
    markup = withLabelledSpan(
      markup,
      { ...span, attributes, id: spareId(dispute, difference, index) },
      work.scheme,
      work.newId,
    );
  });
  return markup;
}

/** @param {Markup} markup @param {Markup} parts @returns {Markup} */
function withoutLinks(markup, { relations = [], events = [], normalisations = [], equivalences = [] }) {
  const gone = new Set([
    ...relations.flatMap(({ id, label, source, target }) => [id, `${label} ${source} ${target}`]),
    ...normalisations.map(({ id }) => id),
    ...events.flatMap((event) => (event.arguments ?? []).map((argument) => `${event.id} ${argument}`)),
    ...equivalences.map(({ label, members }) => `${label} ${members}`),
  ]);
  return {
    ...markup,
    relations: markup.relations?.filter(
      ({ id, label, source, target }) => !gone.has(id) && !gone.has(`${label} ${source} ${target}`),
    ),
    normalisations: markup.normalisations?.filter(({ id }) => !gone.has(id)),
    events: markup.events?.map((event) => ({
      ...event,
      arguments: event.arguments?.filter((one) => !gone.has(`${event.id} ${one}`)),
    })),
    equivalences: markup.equivalences?.filter(({ label, members }) => !gone.has(`${label} ${members}`)),
  };
}

/** @param {Markup} markup @param {Markup} parts @returns {Markup} */
function withLinks(markup, { relations = [], events = [], normalisations = [], equivalences = [] }) {
  const all = new Map(markup.events?.map((event) => [event.id, event]));
  for (const event of events) {
    const known = all.get(event.id);
    const label = spanIn(markup, event.trigger)?.label ?? event.label;
    all.set(event.id, {
      ...event,
      ...known,
      label,
      arguments: [...(known?.arguments ?? []), ...(event.arguments ?? [])],
    });
  }
  return {
    ...markup,
    relations: [...(markup.relations ?? []), ...relations],
    events: [...all.values()],
    normalisations: [...(markup.normalisations ?? []), ...normalisations],
    equivalences: [...(markup.equivalences ?? []), ...equivalences],
  };
}

/** Every event that any side has. @param {Dispute} dispute */
export function eventsIn({ markup, differences }) {
  const pieces = [markup, ...differences.flatMap(({ options }) => options.map(({ parts = {} }) => parts))];
  return pieces.flatMap(({ events = [] }) => events);
}

/**
 * A link to an event that the chosen span does not have goes to the span itself.
 * @param {Markup} markup @param {MarkupEvent[]} known @returns {Markup}
 */
export function reanchored(markup, known) {
  const present = new Set([...(markup.events ?? []), ...(markup.spans ?? [])].map(({ id }) => id));
  const lost = known.filter((event) => !present.has(event.id) && present.has(event.trigger));
  return lost.length ? redirected(markup, (id) => lost.find((event) => event.id === id)?.trigger ?? id) : markup;
}
