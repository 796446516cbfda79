// The globals of a heeler workflow, for editors and type checkers.

interface CallOptions {
  /** How the call is shown. */
  label?: string;
  /** Instead of the last `phase()`. */
  phase?: string;
  /** Work in a git worktree. Later calls of the same item go on from its commit. */
  isolation?: "worktree";
  /** How long it may take in all. */
  timeoutMs?: number;
}

interface AgentOptions extends CallOptions {
  /** JSON Schema, with `type: "object"` at its root. The answer is then an object that fits it. */
  schema?: object;
  /** Such as "claude" or "codex". The run's own if left out. */
  agent?: string;
  /** A model's name, or "fast", "standard" or "strong". */
  model?: string;
  effort?: "low" | "medium" | "high" | "xhigh" | "max";
  /** The name of an agent file in .heeler/agents/ or .claude/agents/. */
  agentType?: string;
  /** How long the agent may be silent. */
  stallMs?: number;
}

interface AskOptions {
  detail?: unknown;
  /** After this long the ask counts as denied. */
  timeoutMs?: number;
}

interface ExecResult {
  /** It exited with 0, in time. */
  ok: boolean;
  exitCode: number;
  stdout: string;
  stderr: string;
  timedOut: boolean;
}

/** What the run was given, else `undefined`. */
declare const args: any;

/** Makes a request. Gives the agent's last message, or with `schema` an object; `null` if it failed. */
declare function agent(prompt: string, options: AgentOptions & { schema: object }): Promise<any>;
declare function agent(prompt: string, options?: AgentOptions): Promise<string | null>;

/** Runs a shell command. It needs permission as an agent's command does. */
declare function exec(command: string, options?: CallOptions): Promise<ExecResult>;

/** Calls every task at once, and gives their results in order. One that throws leaves `null`. */
declare function parallel<T>(tasks: (() => T)[]): Promise<(Awaited<T> | null)[]>;

/** Takes each item through the stages at its own pace. A throw or `null` ends that item as `null`. */
declare function pipeline<T>(
  items: T[],
  ...stages: ((previous: any, item: T, index: number) => unknown)[]
): Promise<any[]>;

/** Runs a saved workflow inside this run. That one cannot call another. */
declare function workflow(name: string | { scriptPath: string }, args?: unknown): Promise<any>;

/** Waits for a person: for one of `choices` or any text (`null` if denied), else for yes or no. */
declare function ask(
  question: string,
  options: AskOptions & ({ choices: string[] } | { text: true; choices?: string[] }),
): Promise<string | null>;
declare function ask(question: string, options?: AskOptions): Promise<boolean>;

/** Timers outlast a restart. */
declare function sleep(ms: number): Promise<void>;
declare function setTimeout(callback: () => unknown, ms?: number): number;
declare function clearTimeout(timer: number): void;

/** Groups the calls that follow under a title. */
declare function phase(title: string): void;
declare function log(message: unknown): void;

interface Console {
  log(...values: any[]): void;
  info(...values: any[]): void;
  debug(...values: any[]): void;
  warn(...values: any[]): void;
  error(...values: any[]): void;
}
declare var console: Console;

/** Input and output tokens. `total` is the run's cap, if it has one. */
declare const budget: { readonly total: number | null; spent(): number; remaining(): number };
