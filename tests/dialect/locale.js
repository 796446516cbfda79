export const meta = { name: "locale", description: "Text sorts, and numbers show, as in en-US" };

const words = ["b", "A", "a", "B", "é", "z", "_x", "10", "9", "-a", "a b", "ab"];
return [words.toSorted((a, b) => a.localeCompare(b)), (1234567.891).toLocaleString()];
