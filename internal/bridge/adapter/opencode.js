// An OpenCode plugin that takes every tool call to the bridge's gate before the call runs.
export const AgentgramGate = async ({ directory }) => {
  const send = async (event) => {
    const response = await fetch(process.env.AGENTGRAM_BRIDGE_GATE, {
      method: "POST",
      body: JSON.stringify({ cwd: directory, ...event }),
      timeout: false, // a person may take minutes to answer
    }).catch(() => {
      throw new Error("This call was refused, because the bridge did not answer.")
    })
    if (!response.ok) throw new Error(await response.text())
  }

  await send({ hook_event_name: "SessionStart" })
  return {
    "tool.execute.before": (call, { args }) =>
      send({ hook_event_name: "PreToolUse", tool_name: call.tool, tool_use_id: call.callID, tool_input: args }),
  }
}
