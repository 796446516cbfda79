/// <reference path="./heeler.d.ts" />
export const meta = {
  name: "NAME",
  description: "Says in a line what this workflow does",
  phases: [{ title: "Plan" }, { title: "Work" }],
};

const goal = args ?? "Explain how this project is laid out";

phase("Plan");
const plan = await agent(`Split this goal into a few tasks that need not wait for each other: ${goal}`, {
  schema: {
    type: "object",
    properties: { tasks: { type: "array", items: { type: "string" } } },
    required: ["tasks"],
  },
});
if (!plan) throw new Error("no plan was made");

phase("Work");
const answers = await pipeline(plan.tasks, (task) => agent(`The goal: ${goal}\nYour part: ${task}`));

// @ts-ignore A workflow is a function's body, and may return.
return answers;
