// An ACP agent whose prompts are a verb and a text:
//   run COMMAND    runs it as a tool, and answers with its output
//   spill COMMAND  runs it with the agent's own standard output and error
//   ask COMMAND    asks for permission first
//   edit PATH      reports an edit
import { spawn } from "node:child_process";
import { appendFileSync } from "node:fs";
import { createInterface } from "node:readline";

/** @type {Map<string, () => void>} What waits for a reply or a cancellation, by session. */
const waiting = new Map();
let count = 0;

/** @param {object} message */
const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));

/** @param {string} command @param {boolean} spills @returns {Promise<string>} */
function run(command, spills) {
  const env = { ...process.env, AGENT: `${process.pid}`, KEEPER: `${process.ppid}` };
  const output = spills ? "inherit" : "pipe";
  const child = spawn("sh", ["-c", command], { env, detached: true, stdio: ["ignore", output, output] });
  let text = "";
  child.stdout?.on("data", (chunk) => (text += chunk));
  return new Promise((resolve) => child.on("close", () => resolve(text.trim())));
}

/** @param {string} sessionId @param {string} prompt @returns {Promise<string>} The stop reason. */
async function turn(sessionId, prompt) {
  appendFileSync(`${process.env.NOTES}/prompts`, `${prompt.slice(0, 200)}\n`);
  const [, verb, text] = /^(\w+) (.*)/s.exec(prompt) ?? [];
  /** @param {object} update */
  const tell = (update) => send({ method: "session/update", params: { sessionId, update } });
  const toolCall = {
    toolCallId: `call-${count++}`,
    ...(verb === "edit" ? { kind: "edit", locations: [{ path: text }] } : { kind: "execute", rawInput: { command: text } }),
  };
  if (verb === "ask") {
    const options = [{ optionId: "yes", kind: "allow_once" }];
    send({ id: sessionId, method: "session/request_permission", params: { sessionId, toolCall, options } });
    await new Promise((resolve) => waiting.set(sessionId, () => resolve(null)));
  }
  tell({ sessionUpdate: "tool_call", status: "in_progress", ...toolCall });
  const cancelled = new Promise((resolve) => waiting.set(sessionId, () => resolve(null)));
  const answer = verb === "edit" ? "edited" : await Promise.race([run(text, verb === "spill"), cancelled]);
  if (answer === null) return "cancelled";
  tell({ sessionUpdate: "tool_call_update", toolCallId: toolCall.toolCallId, status: "completed" });
  tell({ sessionUpdate: "agent_message_chunk", content: { type: "text", text: answer || "done" } });
  return "end_turn";
}

createInterface({ input: process.stdin }).on("line", async (line) => {
  const { id, method, params } = JSON.parse(line);
  if (method === "initialize") {
    send({ id, result: { protocolVersion: 1, agentCapabilities: { loadSession: true } } });
  } else if (method === "session/new" || method === "session/load") {
    send({ id, result: { sessionId: params.sessionId ?? `session-${count++}` } });
  } else if (method === "session/prompt") {
    send({ id, result: { stopReason: await turn(params.sessionId, params.prompt[0].text) } });
  } else {
    waiting.get(params?.sessionId ?? id)?.();
  }
});
