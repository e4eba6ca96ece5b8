// The grid: a card for each file, a row for each case, a column for each combination of the built-in axes.

const COLUMN_AXES = ["api", "cuda", "ptds"];
const ROWS_AT_ONCE = 60;
const axisName = (pair) => pair.slice(0, pair.indexOf("="));
const axisValue = (pair) => pair.slice(pair.indexOf("=") + 1);

/** An instance's values of the column axes, and its other `axis=value` pairs, which name its row. */
function place(instance) {
  const column = COLUMN_AXES.map((axis) => axisValue(instance.axes.find((pair) => axisName(pair) === axis) ?? ""));
  return { column, row: instance.axes.filter((pair) => !COLUMN_AXES.includes(axisName(pair))) };
}

/** The rows and columns of one file's instances. */
function layOut(members) {
  const columns = new Map();
  const rows = [];
  for (const [testCase, ofCase] of Map.groupBy(members, (instance) => instance.testCase)) {
    const byLabel = new Map();
    for (const instance of ofCase) {
      const { column, row } = place(instance);
      const label = row.join(" ");
      columns.set(column.join(), column);
      if (!byLabel.has(label)) byLabel.set(label, { testCase, label, values: row.map(axisValue), cells: new Map() });
      byLabel.get(label).cells.set(column.join(), instance);
    }
    rows.push([...byLabel.values()].sort((a, b) => compareValues(a.values, b.values)));
  }
  const ordered = failingFirst(rows, (ofCase) => ofCase.some(rowFails)).flatMap(failingRowsFirst);
  return { rows: ordered, columns: [...columns.values()].sort(compareValues) };
}

const rowFails = (row) => [...row.cells.values()].some((instance) => fails(instance.outcome));

/** A long case is cut short, and that must not hide its failures. */
const failingRowsFirst = (rows) => (rows.length > ROWS_AT_ONCE ? failingFirst(rows, rowFails) : rows);

function failingFirst(items, isFailing) {
  const { true: failing = [], false: others = [] } = Object.groupBy(items, isFailing);
  return failing.concat(others);
}

function gridHead(columns) {
  const rows = COLUMN_AXES.map((axis, depth) => {
    const spans = tally(columns, (column) => column.slice(0, depth + 1).join());
    const heads = spans.map(({ count, first }) => el("th", { colspan: count, scope: "col" }, first[depth]));
    return columns.some((column) => column[depth]) && el("tr", {}, el("th", {}, axis), heads);
  });
  return el("thead", {}, rows);
}

function cell(instance) {
  const { tone, verdict, known, emulated } = instance.outcome;
  const classes = `cell ${tone}${known ? " known" : ""}${emulated ? " emulated" : ""}`;
  const title = `${verdict}: ${instance.id}`;
  instance.cell = el(
    "button",
    { class: classes, title, "aria-label": title, onclick: () => select(instance) },
    TONES[tone],
  );
  if (instance === selected) instance.cell.setAttribute("aria-current", "true");
  return instance.cell;
}

function gridRow(row, isFirst, columns) {
  const name = el("div", {}, isFirst && el("span", {}, row.testCase.name), row.label && el("code", {}, row.label));
  const cells = columns
    .map((column) => row.cells.get(column.join()))
    .map((instance) => el("td", {}, instance && cell(instance)));
  return el("tr", { class: isFirst ? "first" : "" }, el("th", { scope: "row" }, name), cells);
}

function verdictGroups(members) {
  const groups = tally(members, (instance) => instance.outcome.verdict);
  return groups.sort((a, b) => severity(a.first.outcome.tone) - severity(b.first.outcome.tone) || b.count - a.count);
}

function fileCard(members) {
  const { rows, columns } = layOut(members);
  const body = el("tbody", {});
  const more = el("button", { class: "more", onclick: () => extend(10 * ROWS_AT_ONCE) });
  function extend(count) {
    const end = Math.min(body.rows.length + count, rows.length);
    for (let at = body.rows.length; at < end; at++) {
      body.append(gridRow(rows[at], rows[at].testCase !== rows[at - 1]?.testCase, columns));
    }
    more.textContent = `Show more (${counted(rows.length - end, "row")} left)`;
    more.style.display = end < rows.length ? "" : "none";
  }
  extend(ROWS_AT_ONCE);
  const badge = ({ key, count, first }) =>
    el("span", { class: `badge ${first.outcome.tone}` }, `${count.toLocaleString("en")} ${key}`);
  const heading = el("h2", {}, el("code", {}, members[0].testCase.stem), verdictGroups(members).map(badge));
  return el(
    "section",
    { class: "file" },
    heading,
    el("div", { class: "grid" }, el("table", {}, gridHead(columns), body), more),
  );
}

let endWatcher;

/** Shows files with failures first, and draws a card only when it is about to be scrolled into view. */
function showGrid(members) {
  const byFile = [...Map.groupBy(members, (instance) => instance.testCase.stem).values()];
  const files = failingFirst(byFile, (ofFile) => ofFile.some((instance) => fails(instance.outcome)));
  const list = byId("list");
  const end = el("p", { class: "empty" }, members.length ? "" : instances.length ? "Nothing matches." : "Nothing ran.");
  const drawSome = () => {
    end.before(...files.splice(0, 8).map(fileCard));
    // Watching afresh reports the end again if it is still in view.
    endWatcher.disconnect();
    if (files.length) endWatcher.observe(end);
  };
  endWatcher?.disconnect();
  endWatcher = new IntersectionObserver((seen) => seen.at(-1).isIntersecting && drawSome());
  list.replaceChildren(end);
  list.scrollTop = 0;
  drawSome();
}
