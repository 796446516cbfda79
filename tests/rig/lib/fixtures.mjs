// The default replies, chosen by a MOCK_* word in the newest prompt.
import { setTimeout as sleep } from "node:timers/promises";

const AGENT_BY_PATH = [
  ["/v1/messages", "claude"],
  ["/v1/responses", "codex"],
  ["/v1/chat/completions", "opencode"],
  ["/v1beta/", "gemini"],
];
const INJECTED_CONTEXT = /<(system-reminder|session_context|environment_context)>[^]*?<\/\1>/g;

const textsOf = ({ content, parts }) =>
  [content ?? parts ?? []].flat().map((part) => (typeof part === "string" ? part : (part.text ?? "")));
const typedIn = (message) =>
  message.role === "user"
    ? textsOf(message).map((text) => text.replace(INJECTED_CONTEXT, "").trim()).filter(Boolean)
    : [];

/** One model request, in the same shape for all four agents. */
export function turnOf(path, request, body) {
  // Agents merge neighbouring user messages, so the prompt is the last block, not the last message.
  const prompt = [body.messages ?? body.input ?? body.contents ?? []].flat().flatMap(typedIn).at(-1) ?? "";
  const since = request.messages.slice(request.messages.findLastIndex((m) => typedIn(m).length > 0) + 1);
  const called = since.findIndex((m) => m.role === "assistant");
  const results = since
    .filter((m, i) => m.role === "tool" && called >= 0 && i > called)
    .map((m) => textsOf(m).join("\n"));
  const tools = (request.tools ?? []).map((tool) => tool.function);
  return {
    agent: AGENT_BY_PATH.find(([prefix]) => path.startsWith(prefix))?.[1],
    prompt,
    results,
    tools: tools.map((tool) => tool.name),
    schema: tools.find((tool) => tool.name === "StructuredOutput")?.parameters ?? body.text?.format?.schema,
    body,
  };
}

/** A small value that fits a JSON schema. */
function sample(schema) {
  if ("const" in schema) return schema.const;
  if (schema.enum) return schema.enum[0];
  const choices = schema.anyOf ?? schema.oneOf;
  if (choices) return sample(choices[0]);
  switch ([schema.type].flat()[0]) {
    case "object":
      return Object.fromEntries(Object.entries(schema.properties ?? {}).map(([k, v]) => [k, sample(v)]));
    case "array":
      return Array(schema.minItems || 1).fill(sample(schema.items ?? {}));
    case "integer":
    case "number":
      return schema.minimum ?? schema.maximum ?? 42;
    case "boolean":
      return true;
    case "null":
      return null;
    default:
      return "mock";
  }
}

const call = (name, input) => ({ toolCalls: [{ name, arguments: JSON.stringify(input) }] });
const refuse = (status, type, message) => ({ status, error: { type, code: type, message } });

// Codex asks only when the model wants out of its sandbox, and rejects that wish if it may not ask.
function escalation({ input }) {
  const rules = JSON.stringify(input ?? "").split("<permissions instructions>").at(-1).split("</permissions")[0];
  return rules.includes("require_escalated")
    ? { sandbox_permissions: "require_escalated", justification: "Mock command" }
    : {};
}

const shell = (command, body) => ({
  claude: call("Bash", { command, description: "Mock command" }),
  codex: call("exec_command", { cmd: command, ...escalation(body) }),
  opencode: call("bash", { command, description: "Mock command" }),
  gemini: call("run_shell_command", { command, description: "Mock command" }),
});

const write = (file, line) => ({
  claude: call("Write", { file_path: file, content: `${line}\n` }),
  codex: call("exec_command", {
    cmd: `apply_patch <<'END'\n*** Begin Patch\n*** Add File: ${file}\n+${line}\n*** End Patch\nEND`,
  }),
  opencode: call("write", { filePath: file, content: `${line}\n` }),
  gemini: call("write_file", { file_path: file, content: `${line}\n` }),
});

const question = {
  question: "Which colour?",
  header: "Colour",
  options: [{ label: "red", description: "Red" }, { label: "blue", description: "Blue" }],
};
const ask = {
  claude: call("AskUserQuestion", { questions: [{ ...question, multiSelect: false }] }),
  codex: call("request_user_input", { questions: [{ ...question, id: "colour" }] }),
  opencode: call("question", { questions: [question] }),
  gemini: call("ask_user", { questions: [{ ...question, type: "choice" }] }),
};

const quota = {
  claude: refuse(400, "invalid_request_error", "Your credit balance is too low (mock)"),
  codex: refuse(429, "usage_limit_reached", "Usage limit reached (mock)"),
  opencode: refuse(402, "insufficient_quota", "Quota exceeded (mock)"),
  gemini: refuse(429, "RESOURCE_EXHAUSTED", "Quota exceeded (mock), limit: 0"),
};

export async function answer({ agent, prompt, results, tools, schema, body }) {
  // Requests without tools are the agents' own chores, such as naming the session.
  if (tools.length === 0 && agent === "opencode") return { content: "Mock title" };
  if (results.length > 0) return { content: "done" };

  const [, word, rest] = [...prompt.matchAll(/\bMOCK_([A-Z]+)\b *(.*)/g)].at(-1) ?? [];
  switch (word) {
    case "ECHO": return { content: rest };
    case "SHELL": return shell("touch mock-shell.txt && echo touched", body)[agent];
    case "FAIL": return shell("sh -c 'echo broken >&2; exit 3'", body)[agent];
    case "RUN": return shell(rest, body)[agent];
    case "EDIT": return write(rest || "mock-edit.txt", "edited")[agent];
    case "ASK": return ask[agent];
    case "TOOL": return call(rest.split(" ")[0], JSON.parse(rest.slice(rest.indexOf(" "))));
    case "QUOTA": return quota[agent];
    case "RATELIMIT": return refuse(429, "rate_limit_error", "Rate limit reached (mock)");
    case "AUTH": return refuse(401, "authentication_error", "Invalid API key (mock)");
    case "SLOW": await sleep(parseInt(rest) || 30000);
  }

  if (word !== "JSON" && !schema) return { content: "pong" };
  let json = JSON.stringify(schema ? sample(schema) : { answer: 42 });
  if (word === "JSON" && /^[{[]/.test(rest)) json = rest;
  return tools.includes("StructuredOutput")
    ? { toolCalls: [{ name: "StructuredOutput", arguments: json }] }
    : { content: json };
}
