// The side panel: one instance's diagnostic, race, controls and command, or else an overview.

/** Colours a rendered diagnostic. Its title is left out: the panel has shown it. */
function diagnosticView({ diagnostic, verdict, message, tone }) {
  const title = `${verdict}: ${message}\n`;
  const body = `${diagnostic}\n`.startsWith(title) ? diagnostic.slice(title.length) : diagnostic;
  const lines = body.split("\n").map((line) => {
    const [, margin = "", rest] = /^( *\d* *(?:\||=|-->))?(.*)$/s.exec(line);
    const edge = margin.trim();
    const marks = edge !== "|" ? "" : /^[ |-]*\^/.test(rest) ? "primary" : "context";
    const row = el(
      "span",
      { class: "line" },
      el("span", { class: "margin" }, margin),
      el("span", { class: marks }, rest),
      "\n",
    );
    // Words wrap under their own start. Source does not wrap, so that the marks stay below what they mean.
    const isSource = /\d/.test(edge);
    if (!isSource)
      row.style.cssText = `white-space: pre-wrap; --hang: ${margin.length + /^[ |^-]*/.exec(rest)[0].length}ch`;
    return row;
  });
  return body && el("pre", { class: tone }, lines);
}

/** Lanes side by side, the host first, with the steps going down in program order. */
function timelineView(steps) {
  const lanes = [...new Set(["host", ...steps.map((step) => step.lane)])].filter((lane) =>
    steps.some((step) => step.lane === lane),
  );
  const at = (node, row, lane) => ((node.style.gridArea = `${row} / ${lanes.indexOf(lane) + 1}`), node);
  const boxes = steps.map(({ lane, line, text, racing }, index) =>
    at(el("div", { class: racing ? "step racing" : "step" }, el("b", {}, `${line}`), text), index + 2, lane),
  );
  const rails = lanes.map((lane) => [
    at(el("div", { class: "lane" }), 1, lane),
    at(el("div", { class: "lane-name" }, lane), 1, lane),
  ]);
  for (const [rail] of rails) rail.style.gridRowEnd = steps.length + 2;
  const picture = el("div", { class: "lanes failure" }, rails, boxes);
  picture.style.gridTemplateColumns = `repeat(${lanes.length}, minmax(130px, 1fr))`;
  const racing = boxes.filter((_, index) => steps[index].racing);
  if (racing.length > 1) link(picture, racing[0], racing.at(-1));
  const caption = "Steps in the order the host issued them. CUDA does not order the accesses in red.";
  return [el("h3", {}, "Streams"), el("div", { class: "timeline" }, picture), el("p", { class: "caption" }, caption)];
}

/** Joins the two accesses with a dashed line, which runs in the gap between lanes. */
function link(picture, first, second) {
  const svg = (tag) => document.createElementNS("http://www.w3.org/2000/svg", tag);
  const path = picture.appendChild(svg("svg")).appendChild(svg("path"));
  const middle = (box) => box.offsetTop + box.offsetHeight / 2;
  const side = (box, right) => box.offsetLeft + (right ? box.offsetWidth : 0);
  new ResizeObserver(() => {
    const rightwards = second.offsetLeft > first.offsetLeft;
    const [from, to] = [side(first, rightwards), side(second, second.offsetLeft < first.offsetLeft)];
    path.setAttribute("d", `M${from} ${middle(first)}H${from + (rightwards ? 13 : -10)}V${middle(second)}H${to}`);
  }).observe(picture);
}

function entry(tone, label, name, note) {
  return el(
    "div",
    { class: "entry" },
    el("span", { class: `badge ${tone}` }, label),
    name,
    note && el("span", { class: "quiet" }, note),
  );
}

function controlView({ name, caught_by: by, verdict, message, attempts }) {
  const label = { gpu: "caught by the GPU", model: "caught by the model", nothing: "not caught" }[by];
  const note = [message && `${verdict}: ${message}`, attempts && `${counted(attempts, "attempt")} on the GPU`];
  return entry(by === "nothing" ? "doubtful" : "passed", label, el("code", {}, name), note.filter(Boolean).join(" · "));
}

function commandView(command) {
  const text = el("pre", {}, command);
  const copy = el("button", {}, "Copy");
  copy.onclick = () => {
    getSelection().selectAllChildren(text);
    navigator.clipboard?.writeText(command).then(
      () => (copy.textContent = "Copied"),
      () => {},
    );
  };
  return [el("h3", {}, "Run it again"), el("div", { class: "command" }, text, copy)];
}

/** Shows `quoted` words as code. */
const prose = (text) => text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? el("code", {}, part) : part));

function instanceView({ testCase, axes, outcome, microseconds, rerun }) {
  const { tone, verdict, line, message, diagnostic, caveats, controls, timeline } = outcome;
  const [scale, unit] = microseconds < 1e3 ? [1, "µs"] : microseconds < 1e6 ? [1e3, "ms"] : [1e6, "s"];
  const time = `${Number((microseconds / scale).toFixed(1))} ${unit}`;
  const close = el("button", { id: "close", onclick: () => select(null) }, "Close");
  return [
    el(
      "div",
      { class: "badges" },
      el("span", { class: `badge solid ${tone}` }, verdict),
      axes.map((pair) => el("code", { class: "badge" }, pair)),
      close,
    ),
    el("h2", {}, testCase.name),
    el("p", { class: "quiet" }, `${testCase.file}:${line} · ${time}`),
    message && el("p", {}, prose(message)),
    caveats.length > 0 &&
      el(
        "div",
        { class: "badges" },
        caveats.map((caveat) => el("span", { class: "badge doubtful" }, caveat)),
      ),
    diagnostic && diagnosticView(outcome),
    timeline.length > 0 && timelineView(timeline),
    controls.length > 0 && [el("h3", {}, "Controls"), controls.map(controlView)],
    rerun && commandView(rerun),
  ];
}

function overview() {
  const MOST_REASONS = 40;
  const skipped = instances.filter(({ outcome }) => outcome.status === "skipped");
  const reasons = tally(skipped, ({ outcome }) => `${outcome.verdict} ${outcome.message}`).sort(
    (a, b) => b.count - a.count,
  );
  const reason = ({ count, first: { outcome } }) =>
    entry(outcome.tone, `${count.toLocaleString("en")} ${outcome.verdict}`, el("span", {}, prose(outcome.message)));
  const key = (classes, meaning) => [
    el("span", { class: `cell ${classes}` }, TONES[classes.split(" ")[0]]),
    el("span", {}, meaning),
  ];
  return [
    el("p", {}, "Select a cell to see its controls and, if it failed, its source and how to run it again."),
    el("div", { class: "legend" }, [
      key("passed", "Passed"),
      key("passed emulated", "Its page size was emulated"),
      key("failure", "Failed"),
      key("failure known", "Failed, as in the baseline"),
      key("error", "A bad spec, a crash, a time-out or an interrupt"),
      key("doubtful", "Skipped: inconclusive, an expected failure, or a library is missing"),
      key("skipped", "Skipped: unsupported here, or unknown to the model"),
    ]),
    el("p", { class: "quiet" }, "Keys: n and p go to the next and previous failure, / to the filter, Esc back here."),
    reasons.length > 0 && [el("h3", {}, "Skips by reason"), reasons.slice(0, MOST_REASONS).map(reason)],
    reasons.length > MOST_REASONS &&
      el("p", { class: "quiet" }, `And ${counted(reasons.length - MOST_REASONS, "other reason")}.`),
  ];
}

let selected = null;

/** Shows an instance, or the overview for `null`. The address keeps the choice, so it can be shared. */
function select(instance, remember = true) {
  selected?.cell?.removeAttribute("aria-current");
  selected = instance;
  instance?.cell?.setAttribute("aria-current", "true");
  const panel = byId("detail");
  panel.replaceChildren(...el("div", {}, instance ? instanceView(instance) : overview()).childNodes);
  panel.classList.toggle("open", Boolean(instance) && remember);
  panel.scrollTop = 0;
  if (remember) location.replace(`#${instance ? encodeURIComponent(instance.id) : ""}`);
}
