export const meta = {
  name: "best-of",
  description: "Has several agents try one task in worktrees, and keeps only the best change",
  whenToUse: 'args: the task as text, or { task, check: "npm test", agents: ["claude", "codex"], tries, judge }',
  phases: [{ title: "Try" }, { title: "Judge" }],
};

const given = typeof args === "string" || Array.isArray(args) ? { task: [args].flat().join(" ") } : args;
const agents = [given?.agents ?? []].flat();
const { task, check, judge, tries = agents.length > 1 ? agents.length : 3 } = given ?? {};
if (!task) throw new Error(`best-of needs a task: heeler run best-of "Make the parser faster"`);
if (!(Number.isInteger(tries) && tries > 0)) throw new Error("tries must be a number, 1 or more");

const commitNow = async () => (await exec("git rev-parse HEAD", { isolation: "worktree" })).stdout.trim();

/** @param {number} number */
async function attempt(number) {
  const summary = await agent(`${task}\n\nEnd with a few sentences on what you changed, and why.`, {
    label: `try ${number}`,
    agent: agents[(number - 1) % agents.length],
    isolation: "worktree",
  });
  if (summary === null) return null;
  const commit = await commitNow();
  if (check && !(await exec(check)).ok) return log(`try ${number} fails the check`);
  return { number, commit, summary };
}

phase("Try");
const base = await commitNow();
const numbers = Array.from({ length: tries }, (_, index) => index + 1);
const passed = (await pipeline(numbers, attempt)).filter(Boolean);
if (passed.length === 0) throw new Error("no try passed; `heeler diff --by-request` shows each");

phase("Judge");
const entries = passed.map((it) => `Try ${it.number}, \`git diff ${base} ${it.commit}\`: ${it.summary}`);
const properties = { reason: { type: "string" }, winner: { enum: passed.map((it) => it.number) } };
const verdict =
  passed.length === 1
    ? { reason: "no other try passed", winner: passed[0].number }
    : await agent(
        `Which try does this task best?\n${task}\n\n${entries.join("\n\n")}\n\n` +
          "Read each diff, and trust no summary. Ignore the working files, which mix all tries. Change nothing.",
        { label: "judge", agent: judge, schema: { type: "object", properties, required: ["reason", "winner"] } },
      );
if (!verdict) throw new Error("the judge failed; `heeler resume` asks it again");

// After the pipeline, the worktree holds every try merged. This leaves the winner's files alone in it.
const { commit, summary } = passed.find((it) => it.number === verdict.winner);
const kept = await exec(`git restore --source=${commit} :/`);
if (!kept.ok) throw new Error(`cannot keep try ${verdict.winner}: ${kept.stderr}`);

// @ts-ignore A workflow is a function's body, and may return.
return { ...verdict, summary };
