// Tells heeler what opencode does. `heeler watch install` wrote this file, and `heeler watch remove` deletes it.
import { execFile, spawnSync } from "node:child_process";

const [HEELER, ...ARGUMENTS] = ["heeler", "hook", "opencode"];
const TIMEOUT_MS = 2000;

class Watcher {
  /** @type {Map<string, string>} The session that each subagent works for. */
  roots = new Map();
  /** @type {Map<string, object>} The payload that will end each turn under way. */
  endings = new Map();

  /** @param {Host} host */
  constructor(host) {
    this.host = host;
  }

  /**
   * @param {string} session
   * @param {object} fields
   * @returns {string} In the shape of the other agents' hooks.
   */
  payload(session, fields) {
    const root = this.roots.get(session);
    return JSON.stringify({ session_id: root ?? session, agent_id: root && session, cwd: this.host.directory, ...fields });
  }

  /**
   * Waits the few milliseconds that the hook takes, which keeps events in order and loses none at exit.
   * @param {string} session
   * @param {string} event
   * @param {object} [fields]
   */
  tell(session, event, fields) {
    try {
      spawnSync(HEELER, ARGUMENTS, { input: this.payload(session, { hook_event_name: event, ...fields }), timeout: TIMEOUT_MS });
    } catch {
      // Nothing of heeler's may break the agent.
    }
  }

  /**
   * @param {string} session
   * @param {Part[]} parts
   */
  prompted(session, parts) {
    if (this.roots.has(session)) return this.tell(session, "SubagentStart");
    this.endings.set(session, {});
    const prompt = parts.flatMap((part) => (part.text && !part.synthetic ? [part.text] : [])).join("\n");
    this.tell(session, "UserPromptSubmit", { prompt });
  }

  /** @param {HostEvent} event */
  take({ type, properties }) {
    const session = properties?.sessionID;
    switch (type) {
      case "session.created": {
        const parent = properties.info.parentID;
        return parent ? this.roots.set(session, this.roots.get(parent) ?? parent) : this.tell(session, "SessionStart");
      }
      case "message.part.updated":
        return this.takePart(session, properties.part);
      case "session.error": {
        const { name, data } = properties.error ?? {};
        const hook_event_name = name === "MessageAbortedError" ? "Interrupt" : "StopFailure";
        return this.willEnd(session, { hook_event_name, error: data?.message ?? name });
      }
      case "session.idle":
        return this.endTurn(session);
      case "permission.asked":
        return this.ask(properties);
      case "question.asked": {
        const message = properties.questions[0]?.question;
        return this.tell(session, "Notification", { notification_type: "elicitation_dialog", message });
      }
      case "permission.replied":
      case "question.replied":
      case "question.rejected":
        return this.tell(session, "Answered", { request_id: properties.requestID });
    }
  }

  /**
   * @param {string} session
   * @param {Part} part
   */
  takePart(session, { type, text, time, tool, state }) {
    if (type === "text" && time?.end) {
      // It replaces an error that the agent has got over, and not an interrupt that cut it short.
      const interrupted = Object.values(this.endings.get(session) ?? {}).includes("Interrupt");
      if (!interrupted) this.willEnd(session, { last_assistant_message: text });
    } else if (state?.status === "error") {
      this.tell(session, "PostToolUseFailure", { tool_name: tool, tool_input: state.input, error: state.error });
    }
  }

  /**
   * @param {string} session
   * @param {object} ending
   */
  willEnd(session, ending) {
    if (this.endings.has(session)) this.endings.set(session, ending);
  }

  /** @param {string} session */
  endTurn(session) {
    if (this.roots.has(session)) return this.tell(session, "SubagentStop");
    const ending = this.endings.get(session);
    if (this.endings.delete(session)) this.tell(session, "Stop", ending);
  }

  /**
   * opencode's own dialog stays up meanwhile, and the first answer wins.
   * @param {PermissionAsked} request
   */
  ask({ id, sessionID, permission, patterns, metadata }) {
    const tool_input = { pattern: patterns.join(", "), ...metadata };
    this.tell(sessionID, "PermissionRequest", { request_id: id, tool_name: permission, tool_input });
    const hook = execFile(HEELER, ARGUMENTS, (error, output) => {
      if (error || !output) return;
      const response = JSON.parse(output).hookSpecificOutput.decision.behavior === "allow" ? "once" : "reject";
      const reply = { path: { id: sessionID, permissionID: id }, body: /** @type {const} */ ({ response }) };
      this.host.client.postSessionIdPermissionsPermissionId(reply).catch(() => {});
    });
    hook.stdin.on("error", () => {}).end(this.payload(sessionID, { hook_event_name: "AwaitDecision", request_id: id }));
    hook.unref();
  }
}

/**
 * @param {Host} host
 * @returns {Promise<Handlers>}
 */
export async function Heeler(host) {
  const watcher = new Watcher(host);
  return {
    event: async ({ event }) => void watcher.take(event),
    "chat.message": async ({ sessionID }, { parts }) => watcher.prompted(sessionID, parts),
    "tool.execute.before": async ({ sessionID, tool }, { args }) =>
      watcher.tell(sessionID, "PreToolUse", { tool_name: tool, tool_input: args }),
    "tool.execute.after": async ({ sessionID, tool, args }, result) => {
      const tool_response = { output: result?.output, exit: result?.metadata?.exit };
      watcher.tell(sessionID, "PostToolUse", { tool_name: tool, tool_input: args, tool_response });
    },
  };
}
