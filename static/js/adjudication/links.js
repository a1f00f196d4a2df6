/** Links are relations, events' arguments, codes and equivalences. An adjudicator decides them all alike. */

import { redirected, spanIn } from "../editor/edits.js";

/** Each link as markup of its own. @param {Markup} markup @returns {Markup[]} */
export function eachLink({ relations = [], events = [], normalisations = [], equivalences = [] }) {
  return [
    ...relations.map((link) => ({ relations: [link] })),
    ...events.flatMap((event) => (event.arguments ?? []).map((one) => ({ events: [{ ...event, arguments: [one] }] }))),
    ...normalisations.map((entry) => ({ normalisations: [entry] })),
    ...equivalences.map((group) => ({ equivalences: [group] })),
  ];
}

/**
 * The same links between other ends.
 * @param {Markup} parts @param {(id: string) => string} end @param {string} suffix sets a copy's ids apart
 * @returns {Markup}
 */
export function moved(parts, end, suffix) {
  const { relations, events, normalisations, equivalences } = redirected(parts, end);
  return {
    relations: relations?.map((link) => ({ ...link, id: link.id + suffix })),
    events: events?.map((event) => ({ ...event, id: end(event.id), trigger: end(event.trigger) })),
    normalisations: normalisations?.map((entry) => ({ ...entry, id: entry.id + suffix })),
    equivalences,
  };
}

/** @param {Markup} markup @param {Markup} parts @returns {Markup} */
export function withoutLinks(markup, { relations = [], events = [], normalisations = [], equivalences = [] }) {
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
export function withLinks(markup, { relations = [], events = [], normalisations = [], equivalences = [] }) {
  const all = new Map(markup.events?.map((event) => [event.id, event]));
  for (const event of events) {
    const known = all.get(event.id);
    const label = spanIn(markup, event.trigger)?.label ?? event.label;
    const roles = [...(known?.arguments ?? []), ...(event.arguments ?? [])];
    all.set(event.id, { ...event, ...known, label, arguments: roles });
  }
  return {
    ...markup,
    relations: [...(markup.relations ?? []), ...relations],
    events: [...all.values()],
    normalisations: [...(markup.normalisations ?? []), ...normalisations],
    equivalences: [...(markup.equivalences ?? []), ...equivalences],
  };
}
