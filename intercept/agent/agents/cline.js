/** @type {(word: string) => string} */
const quoted = (word) => `'${word.replaceAll("'", "'\\''")}'`;

/**
 * Cline takes commands in many shapes: text, a program with its arguments, or lists of either.
 * @param {any} input
 * @returns {string[]}
 */
function commandsIn(input) {
  if (typeof input === "string") return [input];
  if (Array.isArray(input)) return input.flatMap(commandsIn);
  if (input?.commands !== undefined) return commandsIn(input.commands);
  if (input?.args?.length) return [[input.command, ...input.args].map(quoted).join(" ")];
  return [input?.command ?? input?.cmd].filter((text) => typeof text === "string");
}

/** @type {<T>(work: Promise<T>) => Promise<T>} */
const inTime = (work) =>
  new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new Error("wicket: there was no answer in time. Try again.")), 2600);
    work.then(resolve, reject).finally(() => clearTimeout(timer));
  });

let folder = process.cwd();

/** @type {(call: any) => Record<string, unknown>} */
function about({ snapshot, toolCall, input }) {
  const shapes = { run_commands: () => ({ commands: commandsIn(input) }), read_files: () => ({ files: input }) };
  const tool_input = Object.hasOwn(shapes, toolCall.toolName) ? shapes[toolCall.toolName]() : input;
  return { session_id: snapshot?.conversationId, cwd: folder, tool_use_id: toolCall.toolCallId, tool_name: toolCall.toolName, tool_input };
}

export default {
  name: "wicket",
  manifest: { capabilities: ["hooks"] },
  /** @type {(api: unknown, context: any) => void} */
  setup(api, context) {
    folder = context?.workspaceInfo?.rootPath ?? folder;
  },
  hooks: {
    /** @type {(call: any) => Promise<object | undefined>} */
    async beforeTool(call) {
      const { deny } = await inTime(ask({ ...about(call), hook_event_name: "before" })).catch((failure) => ({ deny: String(failure) }));
      return deny ? { skip: true, reason: deny } : undefined;
    },
    /** @type {(call: any) => Promise<object>} */
    async afterTool(call) {
      const notes = [];
      const held = { output: structuredClone(call.result.output) };
      const output = await inTime(review(about(call), notes, held)).then(() => held.output, String);
      return { result: { ...call.result, output }, appendContext: notes[0]?.text };
    },
  },
};
