export const meta = {
  name: "fix",
  description: "Has an agent change the code until a command passes",
  whenToUse: "args: the command as text, or { command, hint, rounds, timeoutMs }",
  phases: [{ title: "Test" }, { title: "Fix" }],
};

const given = typeof args === "string" || Array.isArray(args) ? { command: [args].flat().join(" ") } : args;
const { command, hint = "", rounds = 5, timeoutMs } = given ?? {};
if (!command) throw new Error(`fix needs the command that must pass: heeler run fix "npm test"`);

const test = () => exec(command, { phase: "Test", timeoutMs });

/** The first errors and the summary are at the two ends. @param {ExecResult} result */
function describe({ exitCode, timedOut, stdout, stderr }) {
  const output = stdout + stderr;
  const ends = output.length > 12000 ? `${output.slice(0, 6000)}\n[…]\n${output.slice(-6000)}` : output;
  return `\`${command}\` ${timedOut ? "ran out of time" : `exits with ${exitCode}`}:\n${ends}`;
}

/** @type {string[]} */
const changes = [];
let result = await test();
while (!result.ok && changes.length < rounds) {
  const label = `round ${changes.length + 1} of ${rounds}`;
  const earlier = changes.map((change) => `Tried already, and not enough: ${change}\n`).join("");
  const change = await agent(
    `${describe(result)}\n\n${earlier}Find the cause and fix it. Do not weaken, skip or delete a check. ` +
      `End with a sentence on what you changed.\n${hint}`,
    { phase: "Fix", label },
  );
  if (change === null) throw new Error(`the agent failed in ${label}`);
  changes.push(change);
  result = await test();
}
if (!result.ok) throw new Error(`after ${rounds} rounds, ${describe(result)}`);

// @ts-ignore A workflow is a function's body, and may return.
return { passes: command, changes };
