export const meta = { name: "budget", description: "A budget with no target" };

await agent("Spend a little");
return [budget.total, budget.spent() > 0, String(budget.remaining()), Object.isFrozen(budget)];
