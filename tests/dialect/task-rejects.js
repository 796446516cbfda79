export const meta = { name: "task-rejects", description: "A rejected request leaves null in its slot" };

return [await agent("MOCK_ECHO fine"), await parallel([() => agent("x", { agentType: "none" })])];
