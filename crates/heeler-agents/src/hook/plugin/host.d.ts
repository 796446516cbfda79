// As much of opencode and its runtime as the plugin uses.

declare module "node:child_process" {
  export function spawnSync(file: string, args: string[], options: { input: string; timeout: number }): unknown;
  export function execFile(
    file: string,
    args: string[],
    done: (error: unknown, output: string) => void,
  ): { stdin: { on(event: "error", ignore: () => void): { end(text: string): void } }; unref(): void };
}

interface Host {
  directory: string;
  client: {
    postSessionIdPermissionsPermissionId(request: {
      path: { id: string; permissionID: string };
      body: { response: "once" | "reject" };
    }): Promise<unknown>;
  };
}

interface Part {
  type: string;
  text?: string;
  synthetic?: boolean;
  time?: { end?: number };
  tool?: string;
  state?: { status: string; input: object; error?: string };
}

interface ToolCall {
  sessionID: string;
  tool: string;
  args?: object;
}

interface PermissionAsked {
  id: string;
  sessionID: string;
  permission: string;
  patterns: string[];
  metadata: object;
}

interface Events {
  "session.created": { info: { parentID?: string } };
  "session.idle": {};
  "session.error": { error?: { name: string; data?: { message?: string } } };
  "message.part.updated": { part: Part };
  "permission.asked": PermissionAsked;
  "permission.replied": { requestID: string };
  "question.asked": { questions: { question: string }[] };
  "question.replied": { requestID: string };
  "question.rejected": { requestID: string };
}

type HostEvent = { [T in keyof Events]: { type: T; properties: Events[T] & { sessionID: string } } }[keyof Events];

interface Handlers {
  event(input: { event: HostEvent }): Promise<void>;
  "chat.message"(input: { sessionID: string }, output: { parts: Part[] }): Promise<void>;
  "tool.execute.before"(call: ToolCall, output: { args: object }): Promise<void>;
  "tool.execute.after"(call: ToolCall, result?: { output?: string; metadata?: { exit?: number } }): Promise<void>;
}
