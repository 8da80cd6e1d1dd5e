/** @type {import("@opencode-ai/plugin").Plugin} */
export const Wicket = async ({ directory }) => {
  // That was for opencode's own install, not for the agent's commands.
  if (process.env.WICKET_HURRIED) delete process.env[process.env.WICKET_HURRIED];
  /** @type {string[]} */
  let servers = [];
  /** @type {(call: {tool: string, sessionID: string, callID: string}, args: unknown) => Record<string, unknown>} */
  const about = ({ tool, sessionID, callID }, args) => {
    const server = servers.find((name) => tool.startsWith(name + "_"));
    const mcp_context = server && { server_name: server, tool_name: tool.slice(server.length + 1) };
    return { session_id: sessionID, cwd: directory, tool_use_id: callID, tool_name: tool, tool_input: args, mcp_context };
  };
  return {
    config: async ({ mcp }) => {
      servers = Object.keys(mcp ?? {}).map((name) => name.replace(/[^\w-]/g, "_")).sort().reverse();
    },
    "chat.message": async ({ sessionID }, { parts }) => {
      const prompt = parts.filter((part) => part.type === "text" && !part.synthetic).map((part) => part.text).join("\n");
      await ask({ session_id: sessionID, cwd: directory, hook_event_name: "prompt", prompt });
    },
    "tool.execute.before": async (call, { args }) => {
      const { deny } = await ask({ ...about(call, args), hook_event_name: "before" });
      if (deny) throw new Error(deny);
    },
    "tool.execute.after": async (call, result) => {
      if (Array.isArray(result?.content)) return review(about(call, call.args), result.content);
      const content = [{ type: "text", text: result?.output ?? "" }];
      await review(about(call, call.args), content);
      if (result) result.output = content.map((part) => part.text).join("\n");
    },
  };
};
