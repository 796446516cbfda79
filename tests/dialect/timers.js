export const meta = { name: "timers", description: "Timers fire in order, unless cleared" };

const fired = [];
clearTimeout(setTimeout(() => fired.push("cleared"), 10));
setTimeout(() => fired.push("second"), 200);
setTimeout(() => fired.push("first"), 20);
await new Promise((resolve) => setTimeout(resolve, 400));
return [fired, typeof setInterval];
