// Talking to the lab in Python.

const token = [...crypto.getRandomValues(new Uint8Array(16))].map((byte) => byte.toString(16).padStart(2, "0")).join("");

export class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/** `body` is a File, sent as its own bytes, or anything else, sent as JSON. */
export async function post(action, body = {}, query = {}) {
  const url = new URL(`../lab/${action}?${new URLSearchParams(query)}`, import.meta.url);
  const request = {
    method: "POST",
    headers: { "x-weedlens-visitor": token },
    body: body instanceof Blob ? body : JSON.stringify(body),
  };
  const response = await fetch(url, request).catch(() => {
    throw new Refusal("The server does not answer. Is weedlens still running?");
  });
  const reply = await response.json().catch(() => null);
  if (response.ok && reply) return reply;
  throw new Refusal(reply?.error ?? "The server turned this down. Load the page again.", response.status);
}

/**
 * Runs `work` one call at a time. Asking while it runs makes it run once more afterwards, so a fast drag
 * queues nothing and its last value always wins. `work` gets a function that tells if it has been overtaken.
 */
export function lastWins(work, onBusy = () => {}) {
  let running = false;
  let again = false;
  return async () => {
    again = true;
    if (running) return;
    onBusy((running = true));
    try {
      while (again) {
        again = false;
        await work(() => again);
      }
    } finally {
      onBusy((running = false));
    }
  };
}
