/** What the scheme forbids in a result. Each side may be valid, and a mixture of sides not. */

import { withAttribute, without } from "../editor/edits.js";
import { anchorsOf, attributesOf } from "../note/picture.js";

/** An attribute of a span, or an arc. @typedef {{words: string, spans: string[], attribute?: string, arc?: string}} Fault */

/**
 * @param {Markup} markup @param {import("../editor/workspace.js").Workspace} work
 * @param {SchemeRecord} record the whole scheme, with the parts that the screen does not offer
 * @returns {Fault[]}
 */
export function faultsIn(markup, { scheme, text }, { attributes = [], relations = [] }) {
  const anchors = anchorsOf(markup);
  const spans = new Map(markup.spans?.map((span) => [span.id, span]));
  /** @param {Span} span */
  const shown = (span) => `“${text.quote(span.ranges, 30)}” (${scheme.name(span.label)})`;
  /** @type {Fault[]} */
  const faults = [];
  for (const span of spans.values()) {
    for (const attribute of Object.keys(attributesOf(markup, span))) {
      if (!scheme.allows(attributes.find(({ id }) => id === attribute)?.labels, span.label))
        faults.push({ words: `${scheme.name(attribute)} on ${shown(span)}`, spans: [span.id], attribute });
    }
  }
  /** @param {string} arc @param {string} name @param {string[]} ends @param {(from: string, to: string) => boolean} joins */
  const check = (arc, name, ends, joins) => {
    const [from, to] = ends.map((id) => spans.get(anchors.get(id) ?? id));
    if (from && to && !joins(from.label, to.label))
      faults.push({ words: `${name} from ${shown(from)} to ${shown(to)}`, spans: [from.id, to.id], arc });
  };
  for (const { id, label, source, target } of markup.relations ?? []) {
    const type = relations.find((one) => one.id === label);
    check(id, scheme.name(label), [source, target], (from, to) => !!type && scheme.joins(type, from, to));
  }
  for (const event of markup.events ?? []) {
    for (const [role, part] of event.arguments ?? []) {
      check(`${event.id} ${role} ${part}`, role, [event.trigger, part], (from, to) => {
        // brat numbers a role that is filled more than once.
        const roles = new Map(scheme.label(from)?.event_roles);
        const allowed = roles.get(role) ?? roles.get(role.replace(/\d+$/, ""));
        return !!allowed && scheme.allows(allowed, to);
      });
    }
  }
  return faults;
}

/** @param {Markup} markup @param {Fault} fault @returns {Markup} */
export const withoutFault = (markup, { spans, attribute = "", arc }) =>
  arc ? without(markup, [arc]) : withAttribute(markup, spans[0], attribute);
