// The files of the prelude are joined into the body of one function, which takes `host`.
// Its other side is `src/engine/bridge.rs`. Check the types with `tsc -p` on this folder.

type ScopeId = number;
type CallId = number;
type JsonText = string;

/** A compiled script: given its own globals and the hooks, it gives its body. */
type Compiled = (globals: object, hooks: object) => () => Promise<unknown>;

declare const host: {
  compile(workflow: JsonText): Compiled;

  agent(scope: ScopeId, prompt: string, options: JsonText, schema: JsonText | undefined): CallId;
  sleep(scope: ScopeId, millis: number): CallId;
  ask(scope: ScopeId, gate: JsonText): CallId;
  load(scope: ScopeId, name: JsonText): CallId;
  abandon(call: CallId): void;

  /** Gives the first of `size` new scopes in a row. */
  open(scope: ScopeId, size: number, stages: number): ScopeId;
  nextStage(scope: ScopeId): void;
  finish(scope: ScopeId, failed: boolean): void;
  join(scope: ScopeId): void;
  dropped(which: string, message: string, stack: string): void;

  phase(title: string): void;
  log(line: string): void;
  total(): number | undefined;
  spent(): number;
  returned(result: JsonText): void;
  threw(message: string, stack: string): void;
};
