// A drop zone that sends files to the server one at a time, so that neither side holds them all.
//
// data: { address, path, many, accept, title, hint }. It reports "done" with the last reply.

import { Desk, explain } from "./desk.js";
import { fill, h } from "./dom.js";

const SHOWN_PROBLEMS = 5;
const CLUTTER = /(^|\/)(\.|__MACOSX\/|Thumbs\.db$|desktop\.ini$)/i;

export function mount(root, host) {
  const desk = new Desk();
  let data, tally;
  const input = h("input", { type: "file", onchange: () => send([...input.files].map((file) => [file.name, file])) });
  const [title, hint, status] = [h("strong"), h("span.muted"), h("p", { role: "status" })];
  const [bar, problems] = [h("progress", { hidden: true, "aria-label": "Files sent" }), h(".problems")];
  const zone = h(
    "label.zone",
    {
      ondragover: (event) => (event.preventDefault(), zone.classList.add("over")),
      ondragleave: () => zone.classList.remove("over"),
      ondrop: async (event) => {
        event.preventDefault();
        zone.classList.remove("over");
        const entries = [...event.dataTransfer.items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
        send((await Promise.all(entries.map((entry) => filesIn(entry, entries.length > 1)))).flat());
      },
    },
    input,
    title,
    hint,
  );
  fill(root, zone, bar, status, problems);

  function send(files) {
    if (!desk.unsaved) tally = { all: 0, done: 0, added: 0, "there already": 0, refused: 0, problems: new Set() };
    for (const [name, file] of files.filter(([path]) => !CLUTTER.test(path)).slice(0, data.many ? undefined : 1)) {
      tally.all += 1;
      desk
        .post(data.path, file, { query: { name }, once: true })
        .catch((error) => (tally.problems.add(explain(error)), { outcome: "refused" }))
        .then((reply) => {
          tally[reply.outcome] += 1;
          tally.done += 1;
          show();
          if (tally.done === tally.all) host.send("done", reply);
        });
    }
    input.value = "";
    show();
  }

  function show() {
    const busy = tally.done < tally.all;
    Object.assign(bar, { hidden: !busy, max: tally.all || 1, value: tally.done });
    const outcomes = ["added", "there already", "refused"].filter((outcome) => tally[outcome]);
    const summary = data.many ? outcomes.map((outcome) => `${tally[outcome]} ${outcome}`).join(", ") : "";
    status.textContent = busy ? `Sending ${tally.done + 1} of ${tally.all}. Keep this tab open.` : summary;
    fill(problems, [...tally.problems].slice(0, SHOWN_PROBLEMS).map((text) => h("p.notice.error", {}, text)));
  }

  return {
    update(next) {
      data = next;
      desk.address = data.address;
      Object.assign(input, { multiple: data.many, accept: data.accept });
      [title.textContent, hint.textContent] = [data.title, data.hint];
    },
  };
}

/** [name, file] pairs. As on the command line, names start below a folder, unless several are dropped. */
async function filesIn(entry, named, prefix = "") {
  if (entry.isFile) return [[prefix + entry.name, await new Promise((resolve, reject) => entry.file(resolve, reject))]];
  const [reader, found] = [entry.createReader(), []];
  const more = () => new Promise((resolve, reject) => reader.readEntries(resolve, reject));
  for (let batch = await more(); batch.length; batch = await more()) {
    for (const child of batch) found.push(...(await filesIn(child, true, named ? `${prefix}${entry.name}/` : "")));
  }
  return found.sort(([a], [b]) => a.localeCompare(b));
}
