/** Packs the labels and arcs above one line of text into as few lanes as keep them apart. */

const GAP = 3;

export class Lanes {
  /** What each lane holds, from the text upwards. @type {[left: number, right: number][][]} */
  #taken = [];

  /** @param {number} width of the line */
  constructor(width) {
    this.width = width;
  }

  get count() {
    return this.#taken.length;
  }

  /**
   * Place a label over words that run from `left` to `right`. One that is wider than its words may
   * lean to either side to stay in a low lane.
   * @param {number} left @param {number} right @param {number} size
   */
  placeLabel(left, right, size) {
    const starts = [(left + right - size) / 2, left, right - size].map((x) => this.inside(x, size));
    for (let lane = 0; ; lane++) {
      for (const x of starts) {
        const [from, to] = [Math.min(x, left), Math.max(x + size, right)];
        if (this.#isFree(lane, from, to)) return { x, lane: this.#take(lane, from, to) };
      }
    }
  }

  /** Place an arc in the lowest free lane from `lowest` up. @param {number} from @param {number} to @param {number} lowest */
  placeArc(from, to, lowest) {
    let lane = lowest;
    while (!this.#isFree(lane, from, to)) lane++;
    return this.#take(lane, from, to);
  }

  /** The nearest start that keeps something of this size on the line. @param {number} x @param {number} size */
  inside(x, size) {
    return Math.max(2, Math.min(x, this.width - size - 2));
  }

  /** @param {number} lane @param {number} from @param {number} to */
  #isFree(lane, from, to) {
    return !this.#taken[lane]?.some(([left, right]) => from < right + GAP && left < to + GAP);
  }

  /** @param {number} lane @param {number} from @param {number} to */
  #take(lane, from, to) {
    while (this.#taken.length <= lane) this.#taken.push([]);
    this.#taken[lane].push([from, to]);
    return lane;
  }
}
