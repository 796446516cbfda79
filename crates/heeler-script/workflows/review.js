export const meta = {
  name: "review",
  description: "Reviews code from several angles, and has a second agent check each finding",
  whenToUse:
    "args: what to review, as text or a list of files (by default the uncommitted changes), or { targets, angles, checker }",
  phases: [{ title: "Find" }, { title: "Check" }],
};

const CHANGES = "the uncommitted changes, new files included; if there are none, the last commit";
const ANGLES = ["wrong logic and edge cases", "security and lost data", "error handling and concurrency"];
const SEVERITIES = ["high", "medium", "low"];

const given = typeof args === "string" || Array.isArray(args) ? { targets: args } : (args ?? {});
const { targets = CHANGES, angles = ANGLES, checker, ...unknown } = given;
if (Object.keys(unknown).length > 0) {
  throw new Error(`review takes targets, angles and checker, but not ${Object.keys(unknown)}`);
}

/** @param {Record<string, object>} properties */
const record = (properties) => ({ type: "object", properties, required: Object.keys(properties) });
const FINDING = record({
  file: { type: "string" },
  line: { type: "integer" },
  severity: { enum: SEVERITIES },
  problem: { type: "string", description: "What goes wrong, and for which input" },
});
const FINDINGS = record({ findings: { type: "array", items: FINDING } });
const VERDICT = record({ reason: { type: "string" }, real: { type: "boolean" } });

/** @typedef {{ file: string, line: number, severity: string, problem: string }} Finding */

/** @param {Finding} finding */
async function check(finding) {
  const verdict = await agent(
    `A reviewer claims: ${JSON.stringify(finding)}\n` +
      "Read the code and its callers, and try to refute that. Change nothing. Is it a real defect?",
    { phase: "Check", label: `${finding.file}:${finding.line}`, schema: VERDICT, agent: checker },
  );
  return { ...finding, ...verdict };
}

const tasks = [targets].flat().flatMap((target) => [angles].flat().map((angle) => ({ target, angle })));
const reviews = await pipeline(
  tasks,
  ({ target, angle }) =>
    agent(
      `Review ${target}. Look only for ${angle}. Change nothing.\n` +
        "Report defects that you can point to, and no matters of taste. It is fine to find none.",
      { phase: "Find", label: `${angle} in ${target}`, schema: FINDINGS },
    ),
  (/** @type {{ findings: Finding[] }} */ { findings }) => parallel(findings.map((it) => () => check(it))),
);

const findings = reviews.flat().filter(Boolean);
findings.sort((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity));

// @ts-ignore A workflow is a function's body, and may return.
return {
  confirmed: findings.filter((it) => it.real),
  refuted: findings.filter((it) => it.real === false).length,
  unchecked: findings.filter((it) => it.real === undefined),
  unreviewed: tasks.filter((_, index) => !reviews[index]),
};
