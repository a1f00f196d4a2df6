/** The next item shows so fast that the second half of a double tap would submit it unread. */

// Nobody reads a sentence and answers it in less time than this.
const DOUBLE_TAP_MS = 300;

/** Drop a key or click that repeats the one which brought this item. @param {Workspace} work */
export function ignoreDoubleTaps(work) {
  let last = { key: "", time: 0, text: work.text };
  /** @param {Event} event @param {string} key @param {boolean} isRepeat */
  const check = (event, key, isRepeat) => {
    const isStray = isRepeat && last.text !== work.text;
    last = { key, time: event.timeStamp, text: isStray ? last.text : work.text };
    if (!isStray) return;
    event.preventDefault();
    event.stopPropagation();
    work.say("This is the next item. The repeated press was ignored.");
  };
  addEventListener(
    "keydown",
    (event) => check(event, event.key, event.key === last.key && event.timeStamp - last.time < DOUBLE_TAP_MS),
    { capture: true },
  );
  // A click that a key made has no count, and that key was checked already.
  addEventListener("click", (event) => event.detail > 0 && check(event, "", event.detail > 1), { capture: true });
}
