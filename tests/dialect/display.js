export const meta = { name: "display", description: "phase, log and console give nothing back" };

const given = [phase("One"), log({ any: "value" }), console.log("a", 1), console.warn("b")];
return [given.map((value) => typeof value), typeof meta, typeof args];
