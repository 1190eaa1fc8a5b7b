// The model lab. Each part builds its elements once, and `show`s the session whenever that changes.

import { fill, h } from "./dom.js";
import { answerCard, heatCard, moreCard, stressCard } from "./lab_cards.js";
import { panels } from "./lab_panels.js";
import { results } from "./lab_results.js";
import { toolbar, welcome } from "./lab_start.js";
import { Session } from "./session.js";

export function mount(root) {
  let due = false;
  const session = new Session(() => {
    if (!due) queueMicrotask(show);
    due = true;
  });
  const builders = { toolbar, welcome, notices, answerCard, panels, stressCard, heatCard, moreCard, results };
  const parts = Object.fromEntries(Object.entries(builders).map(([name, build]) => [name, build(session)]));
  const place = (...names) => names.map((name) => parts[name].element);
  const bench = h(
    ".bench",
    { hidden: true },
    h(".main", {}, place("panels", "results")),
    h(".side", {}, place("answerCard", "stressCard", "heatCard", "moreCard")),
  );
  fill(root, place("toolbar", "notices", "welcome"), bench);

  function show() {
    due = false;
    root.ariaBusy = session.busy.size > 0;
    if (bench.hidden && session.photo && root.getBoundingClientRect().top < 0) root.scrollIntoView();
    bench.hidden = !session.photo;
    for (const part of session.catalogue ? Object.values(parts) : [parts.notices]) part.show();
  }

  root.ondragover = (event) => {
    event.preventDefault();
    root.classList.add("dropping");
  };
  root.ondragleave = () => root.classList.remove("dropping");
  root.ondrop = (event) => {
    event.preventDefault();
    root.classList.remove("dropping");
    const [file] = event.dataTransfer.files;
    if (file && session.catalogue) session.open(file);
  };

  session.start();
  return { update: () => session.refreshCatalogue() };
}

function notices(session) {
  const error = h("p.notice.error", { role: "alert", hidden: true });
  const preparing = h("p.notice.preparing", { role: "status", hidden: true });
  const show = () => {
    const titles = session.status.preparing;
    fill(error, session.error).hidden = !session.error;
    fill(preparing, `Getting ${titles.join(", ")} ready for this computer. The first start takes up to a minute.`);
    preparing.hidden = !titles.length;
  };
  return { element: h(".notices", {}, error, preparing), show };
}
