export const meta = { name: "start-order", description: "Tasks start once the caller waits" };

const order = [];
const groups = [parallel([() => order.push("task")]), pipeline([1], () => order.push("stage"))];
order.push("caller");
await Promise.all(groups);
return order;
