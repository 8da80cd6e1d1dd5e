/** @param {import("@earendil-works/pi-coding-agent").ExtensionAPI} pi */
export default function (pi) {
  /** @type {(ctx: any, event?: any) => Record<string, unknown>} */
  const about = (ctx, event) => ({
    session_id: ctx.sessionManager.getSessionId(),
    cwd: ctx.cwd,
    tool_use_id: event?.toolCallId,
    tool_name: event?.toolName,
    tool_input: event?.input,
  });
  pi.on("input", async (event, ctx) => {
    if (event.source !== "extension") await ask({ ...about(ctx), hook_event_name: "prompt", prompt: event.text });
  });
  pi.on("tool_call", async (event, ctx) => {
    const { deny } = await ask({ ...about(ctx, event), hook_event_name: "before" }, ctx.signal);
    return deny ? { block: true, reason: deny } : undefined;
  });
  pi.on("tool_result", async (event, ctx) => {
    const content = structuredClone(event.content);
    // Code that the model writes gets this in place of the text, and pi drops it unless it is handed back.
    const structured = { value: structuredClone(event.structuredContent) };
    try {
      await review(about(ctx, event), content, structured);
    } catch (failure) {
      // pi would pass the result on unread if this threw.
      return { content: [{ type: "text", text: String(failure) }] };
    }
    return { content, structuredContent: structured.value };
  });
}
