// The run's data, and the one way in which this page makes elements: text is always added as text.

const byId = (id) => document.getElementById(id);

/** Makes an element. Children are nodes, strings or lists of them; `false`, `null` and "" are left out. */
function el(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node[name] = value;
    else node.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child) node.append(child);
  return node;
}

const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** Worst first. A doubtful skip is one that someone should look at. */
const TONES = { failure: "✕", error: "!", doubtful: "?", skipped: "–", passed: "✓" };
const DOUBTFUL = ["inconclusive", "missing", "xfail"];
const toneOf = ({ status, verdict }) => (status === "skipped" && DOUBTFUL.includes(verdict) ? "doubtful" : status);
const severity = (tone) => Object.keys(TONES).indexOf(tone);
const fails = ({ status }) => status === "failure" || status === "error";

/** Counts `items` by a key, keeping the first of each as an example. */
function tally(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, { key, count: 0, first: item });
    groups.get(key).count += 1;
  }
  return [...groups.values()];
}

const UNITS = { B: 1, KiB: 2 ** 10, MiB: 2 ** 20, GiB: 2 ** 30, TiB: 2 ** 40, ns: 1, us: 1e3, ms: 1e6, s: 1e9, "": 1 };
const magnitudes = new Map();
function magnitude(value) {
  if (!magnitudes.has(value)) {
    const [, number, unit] = /^(-?[\d.]+)([a-zA-Z]*)$/.exec(value) ?? [];
    magnitudes.set(value, number * UNITS[unit]);
  }
  return magnitudes.get(value);
}

/** Orders lists of axis values: numbers, sizes and times by amount, so 4KiB comes before 1MiB. */
function compareValues(a, b) {
  for (const [index, value] of a.entries()) {
    if (value !== b[index]) return magnitude(value) - magnitude(b[index]) || (value < b[index] ? -1 : 1);
  }
  return 0;
}

/** Every instance, by file and case. Instances of a case share an outcome when they ended alike. */
const instances = JSON.parse(byId("data").textContent).flatMap((testCase) => {
  for (const outcome of testCase.outcomes) outcome.tone = toneOf(outcome);
  return testCase.instances.map(([axes, outcome, microseconds, rerun]) => ({
    id: `${testCase.stem}::${testCase.name}${axes ? `[${axes}]` : ""}`,
    testCase,
    axes: axes ? axes.split(",") : [],
    outcome: testCase.outcomes[outcome],
    microseconds,
    rerun,
  }));
});
