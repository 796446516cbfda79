export const meta = { name: "result", description: "A result is what survives as JSON" };

const agent = "shadowed";
return { agent, nan: NaN, map: new Map([[1, 2]]), missing: undefined, method() {}, list: [undefined] };
