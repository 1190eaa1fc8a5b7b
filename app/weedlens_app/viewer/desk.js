// The line to a visit on the server. Changes go out one by one, in order, and wait out a lost connection.

const RETRY_MS = 1500;

/** The server understood, and said no. */
export class Refusal extends Error {}

export class Desk extends EventTarget {
  address = "";
  unsaved = 0;
  offline = false;
  #queue = Promise.resolve();

  constructor() {
    super();
    addEventListener("beforeunload", (event) => this.unsaved && event.preventDefault());
  }

  url(path, query) {
    const url = new URL(this.address + path, location.href);
    url.search = new URLSearchParams(query);
    return url.href;
  }

  async get(path, query) {
    await this.#queue;
    return this.peek(path, query);
  }

  /** Like `get`, without waiting for the changes that are on their way. */
  async peek(path, query) {
    return read(await fetch(this.url(path, query)));
  }

  /** With `once`, a request that may already have arrived is not repeated. */
  post(path, body, { query, once = false } = {}) {
    const send = async () => {
      for (;;) {
        try {
          const data = body instanceof Blob ? body : JSON.stringify(body);
          return await read(await fetch(this.url(path, query), { method: "POST", body: data }));
        } catch (error) {
          if (error instanceof Refusal || once) throw error;
          this.#announce(0, true);
          await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
        }
      }
    };
    this.#announce(1, this.offline);
    const reply = this.#queue.then(send).finally(() => this.#announce(-1, false));
    this.#queue = reply.catch(() => {});
    return reply;
  }

  #announce(change, offline) {
    this.unsaved += change;
    this.offline = offline;
    this.dispatchEvent(new Event("status"));
  }
}

export const explain = (error) => (error instanceof Refusal ? error.message : "The server does not answer.");

async function read(response) {
  if (response.ok) return response.json();
  if ([400, 409].includes(response.status)) throw new Refusal((await response.json()).problem);
  if (response.status === 500) throw new Refusal("Something went wrong on the server, which has logged the details.");
  throw new Error(response.statusText);
}
