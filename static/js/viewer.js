/** <note-viewer>: a note and its marks, read-only. The template tag `note_viewer` writes one. */

import { dataIn, element } from "./dom.js";
import { pictureOf } from "./note/picture.js";
import { Scheme } from "./note/scheme.js";
import { NoteText } from "./note/text.js";
import { NoteView } from "./note/view.js";

class NoteViewer extends HTMLElement {
  connectedCallback() {
    if (this.querySelector(".note")) return;
    /** @type {{text: string, marks: Mark[], markup: Markup, scheme: SchemeRecord, focus: Stretch | null, title: string}} */
    const data = dataIn(this);
    const { marks, arcs } = pictureOf(data.markup, new Scheme(data.scheme));
    marks.push(...data.marks);
    if (data.focus) marks.unshift({ id: "focus", ranges: [data.focus], look: "focus" });
    const scroller = element("div", { class: "note-scroller", role: "group", tabindex: "0", "aria-label": data.title });
    this.replaceChildren(scroller);
    this.classList.toggle("plain", !marks.some((mark) => mark.name));
    const view = new NoteView(scroller);
    view.setText(new NoteText(data.text));
    view.draw({ marks: data.text ? marks : [], arcs });
    const first = data.focus ?? data.marks[0]?.ranges[0];
    if (first) view.reveal(first);
  }
}

customElements.define("note-viewer", NoteViewer);
