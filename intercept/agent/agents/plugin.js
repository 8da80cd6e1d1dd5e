// Written by wicket, which removes it again: wicket hook uninstall
import { spawn } from "node:child_process";

/** @type {string[]} */
const command = WICKET_COMMAND;

/**
 * Hands an event to wicket. Any failure rejects, which stops the tool.
 * @param {Record<string, unknown>} event
 * @param {AbortSignal} [signal]
 * @returns {Promise<{deny?: string, context?: string, texts?: string[]}>}
 */
async function ask(event, signal) {
  const child = spawn(command[0], command.slice(1), { signal });
  let answer = "";
  let complaint = "";
  child.stdout.setEncoding("utf8").on("data", (text) => (answer += text));
  child.stderr.setEncoding("utf8").on("data", (text) => (complaint += text));
  child.stdin.on("error", () => {}).end(JSON.stringify(event));
  const status = await new Promise((resolve, reject) => child.on("close", resolve).on("error", reject));
  if (status !== 0) throw new Error(complaint || "wicket: the hook failed, so this does not run.");
  return JSON.parse(answer || "{}");
}

/**
 * Finds each string in some JSON, as its holder and its key.
 * @param {any} value
 * @returns {[any, string][]}
 */
function stringsIn(value) {
  if (value === null || typeof value !== "object" || value.type === "image") return [];
  return Object.keys(value).flatMap((key) => (typeof value[key] === "string" ? [[value, key]] : stringsIn(value[key])));
}

/**
 * Has wicket mask and mark the text of a tool's result, in place.
 * @param {Record<string, unknown>} event
 * @param {{type: string, text?: string, resource?: {text?: string}}[]} content
 * @param {object} [structured] holds more of the result
 */
async function review(event, content, structured) {
  const parts = content.map((part) => part.resource ?? part).filter((part) => typeof part.text === "string");
  /** @type {[any, string][]} */
  const places = [...parts.map((part) => [part, "text"]), ...stringsIn(structured)];
  const { texts, context } = await ask({ ...event, hook_event_name: "after", tool_response: places.map(([holder, key]) => holder[key]) });
  texts?.forEach((text, i) => (places[i][0][places[i][1]] = text));
  if (context) content.push({ type: "text", text: context });
}

