// Filters, keys and start-up.

const chosenVerdicts = new Set();
let shown = instances;

/** As on the command line, each axis named must match, and the same axis twice means either. */
function matcher(query) {
  const { true: pairs = [], false: words = [] } = Object.groupBy(
    query.toLowerCase().split(/\s+/).filter(Boolean),
    (word) => /^\w+=[^,\]]+$/.test(word),
  );
  const axes = [...Map.groupBy(pairs, axisName).values()];
  return (instance) => {
    const { verdict, message } = instance.outcome;
    if (chosenVerdicts.size && !chosenVerdicts.has(verdict)) return false;
    if (!axes.every((either) => instance.axes.some((pair) => either.includes(pair.toLowerCase())))) return false;
    return words.every((word) =>
      (instance.text ??= `${instance.id} ${verdict} ${message}`.toLowerCase()).includes(word),
    );
  };
}

function applyFilters() {
  shown = instances.filter(matcher(byId("search").value));
  const all = counted(instances.length, "instance");
  byId("matches").textContent =
    shown.length === instances.length ? all : `${shown.length.toLocaleString("en")} of ${all}`;
  showGrid(shown);
}

function verdictChip({ key: verdict, count, first }) {
  const chip = el(
    "button",
    { class: `chip ${first.outcome.tone}`, "aria-pressed": false },
    `${count.toLocaleString("en")} ${verdict}`,
  );
  chip.onclick = () => {
    if (!chosenVerdicts.delete(verdict)) chosenVerdicts.add(verdict);
    chip.setAttribute("aria-pressed", chosenVerdicts.has(verdict));
    applyFilters();
  };
  return chip;
}

function reveal(instance) {
  select(instance);
  instance.cell?.scrollIntoView({ block: "nearest" });
}

function stepToFailure(step) {
  const failing = shown.filter((instance) => fails(instance.outcome));
  const at = failing.indexOf(selected);
  if (failing.length) reveal(failing.at((at < 0 ? Math.min(step, 0) : at + step) % failing.length));
}

function followAddress() {
  const wanted = location.hash.slice(1);
  const instance = wanted && instances.find(({ id }) => id === wanted || encodeURIComponent(id) === wanted);
  if (instance && instance !== selected) reveal(instance);
}

function onKey(event) {
  if (event.target === byId("search") || event.ctrlKey || event.metaKey || event.altKey) return;
  const action = {
    n: () => stepToFailure(1),
    p: () => stepToFailure(-1),
    "/": () => byId("search").focus(),
    Escape: () => select(null),
  }[event.key];
  if (action) event.preventDefault();
  action?.();
}

function toggleTheme() {
  const { style } = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
}

for (const group of verdictGroups(instances)) {
  byId("verdicts").append(verdictChip(group));
  byId("shares").appendChild(el("i", { class: group.first.outcome.tone })).style.flexGrow = group.count;
}
byId("started").textContent = new Date(byId("started").dataset.seconds * 1000).toLocaleString([], {
  dateStyle: "medium",
  timeStyle: "long",
});
let typing;
byId("search").oninput = () => {
  clearTimeout(typing);
  typing = setTimeout(applyFilters, 80);
};
byId("theme").onclick = toggleTheme;
addEventListener("keydown", onKey);
addEventListener("hashchange", followAddress);
applyFilters();
const failing = instances.filter(({ outcome }) => fails(outcome));
select(failing.find(({ outcome }) => !outcome.known) ?? failing[0] ?? null, false);
followAddress();
