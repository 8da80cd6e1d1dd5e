// Talking to the server. The token stays in this module, and is never stored.

/**
 * @typedef {object} Request a row of the ledger
 * @property {string} id
 * @property {string} label a review's kind, or a command's level
 * @property {string} summary
 * @property {string} agent
 * @property {string} project
 * @property {string} state
 * @property {string} status
 * @property {string} created
 * @property {number} cursor
 * @property {boolean} [gone] it is no longer in its list
 */

let token = "";

/**
 * @param {string} path
 * @param {RequestInit} [options]
 * @returns {Promise<Response>}
 */
async function call(path, options) {
  const response = await fetch(path, { headers: { Authorization: `Bearer ${token}` }, ...options });
  if (!response.ok) throw new Error((await response.text()).trim(), { cause: response.status });
  return response;
}

/** Trades the link's ticket, or the one that the last load left, for a token. */
export async function signIn() {
  const ticket = location.hash.slice(1) || sessionStorage.getItem("ticket");
  sessionStorage.removeItem("ticket");
  history.replaceState(null, "", "/");
  const fresh = await (await call("/enter", { method: "POST", headers: { Authorization: `Bearer ${ticket}` } })).json();
  token = fresh.token;
  addEventListener("pagehide", () => sessionStorage.setItem("ticket", fresh.ticket));
  addEventListener("pageshow", () => sessionStorage.removeItem("ticket"));
}

/**
 * @param {string} path
 * @param {Record<string, string>} [query]
 * @returns {Promise<any>}
 */
export async function get(path, query) {
  return (await call(`/api/${path}?${new URLSearchParams(query)}`)).json();
}

/**
 * @param {string} path
 * @param {object} [body]
 * @param {Record<string, string>} [query]
 * @returns {Promise<any>}
 */
export async function post(path, body = {}, query = {}) {
  return (await call(`/api/${path}?${new URLSearchParams(query)}`, { method: "POST", body: JSON.stringify(body) })).json();
}

/**
 * Follows the waiting requests for as long as the page lives.
 * @param {(waiting: Request[]) => void} changed
 * @param {(forGood: boolean) => void} lost for good, if a server answers that does not know this page
 */
export async function follow(changed, lost) {
  for (;;) {
    try {
      const stream = /** @type {ReadableStream} */ ((await call("/api/waiting")).body);
      const reader = stream.pipeThrough(new TextDecoderStream()).getReader();
      for (let rest = "", part = await reader.read(); !part.done; part = await reader.read()) {
        const lines = (rest + part.value).split("\n");
        rest = lines.pop() ?? "";
        if (lines.length) changed(JSON.parse(lines[lines.length - 1]));
      }
    } catch (error) {
      if (/** @type {Error} */ (error).cause === 401) return lost(true);
    }
    lost(false);
    await new Promise((resolve) => setTimeout(resolve, 2000));
  }
}
