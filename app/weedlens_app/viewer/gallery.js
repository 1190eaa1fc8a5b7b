// A visit's photos as cards, in the server's order: the doubtful first.

import { fill, h } from "./dom.js";

const open = (card) => card.checkedBy === null && !card.leftOut;
const FILTERS = {
  All: () => true,
  "To check": open,
  Doubtful: (card) => open(card) && card.doubts.length > 0,
  Checked: (card) => card.checkedBy !== null,
  Duplicates: (card) => card.duplicateOf !== null,
  Notes: (card) => card.note !== "",
};

export function flags({ checkedBy, leftOut, doubts, duplicateOf }) {
  return [
    leftOut && h("span.flag", {}, "left out"),
    checkedBy === null ? doubts.map((doubt) => h("span.flag.doubt", {}, doubt)) : h("span.flag.done", {}, `✓ ${checkedBy}`),
    duplicateOf !== null && h("span.flag", { title: `Looks like ${duplicateOf}` }, "duplicate"),
  ];
}

export class Gallery {
  #cards = [];
  #filter = "All";

  /** `onOpen(ids, index)` gets the photos on show, which become the reviewer's queue. */
  constructor(desk, reviewerField, onOpen) {
    Object.assign(this, { desk, onOpen });
    this.filters = h(".choice", { role: "group", "aria-label": "Which photos to show" });
    this.start = h("button.primary", { onclick: () => this.#open(this.#shown().find(open)) }, "Start checking");
    this.grid = h(".cards");
    this.element = h(".gallery", {}, h(".row.bar", {}, this.filters, h(".gap"), reviewerField, this.start), this.grid);
  }

  show(cards = this.#cards) {
    this.#cards = cards;
    const choose = (name) => ((this.#filter = name), this.show());
    const buttons = Object.entries(FILTERS).map(([name, test]) => {
      const count = cards.filter(test).length;
      const properties = { "aria-pressed": name === this.#filter, onclick: () => choose(name) };
      return (count > 0 || name === this.#filter) && h("button", properties, `${name} ${count}`);
    });
    fill(this.filters, buttons);
    const shown = this.#shown();
    this.start.hidden = !shown.some(open);
    const empty = cards.length ? "No photos of this kind are left." : "No photos yet. Add them on the Photos page.";
    fill(this.grid, shown.length ? shown.map((card) => this.#card(card)) : h("p.muted", {}, empty));
  }

  #shown() {
    return this.#cards.filter(FILTERS[this.#filter]);
  }

  /** From an unchecked photo the way leads only through the others that are left. */
  #open(card) {
    const ids = this.#shown().filter((other) => open(other) || !open(card)).map(({ id }) => id);
    this.onOpen(ids, ids.indexOf(card.id));
  }

  #card(card) {
    const count = card.weeds === null ? "not counted" : `${card.weeds} weed${card.weeds === 1 ? "" : "s"}`;
    return h(
      card.leftOut ? "button.card.out" : "button.card",
      { onclick: () => this.#open(card) },
      h("img", { loading: "lazy", alt: "", src: this.desk.url(`/photos/${card.id}/thumbnail`) }),
      h("span.flags", {}, flags(card)),
      h("span.caption", {}, h("span.name", { title: card.name }, card.name), h("strong", {}, count)),
    );
  }
}
