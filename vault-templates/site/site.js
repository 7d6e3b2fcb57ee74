// Pointing, zooming and filtering. The charts are drawn already, and the address holds the state.
"use strict";

const runs = window.agmoRuns ?? [];
const last = runs.length - 1;
const filter = document.getElementById("filter");
const reset = document.getElementById("reset");
const view = { from: 0, to: last };
const LEAST_DRAG = 8; // in the chart's own units
const runId = (position) => runs[position].page.slice("runs/".length, -".html".length);
const runAddress = (position) => document.body.dataset.home + runs[position].page;
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const shown = (value) => Number(value.toPrecision(4)).toLocaleString("en", { maximumSignificantDigits: 4 });

function drawn(name, attributes, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  element.textContent = text;
  return element;
}

function roundValues(low, high) {
  const power = 10 ** Math.floor(Math.log10((high - low) / 4));
  const step = [1, 2, 2.5, 5, 10, 20].map((factor) => factor * power).find((one) => (high - low) / one < 4);
  const values = [];
  for (let count = Math.ceil(low / step); count * step <= high; count++) values.push(count * step);
  return values;
}

class Chart {
  constructor(figure) {
    this.data = JSON.parse(figure.querySelector("script").textContent);
    [this.left, this.top, this.right, this.bottom] = this.data.box;
    this.svg = figure.querySelector("svg");
    this.whole = this.scale(0, last, ...this.data.range);
    this.now = this.whole;
    this.point = null;
    this.groups = {};
    for (const name of ["ticks", "axis", "plot", "labels", "pins"]) {
      this.groups[name] = this.svg.querySelector(`.${name}`);
    }
    this.asDrawn = { ticks: [...this.groups.ticks.children], axis: [...this.groups.axis.children] };
    this.anchors = new Map();
    for (const element of [...this.groups.labels.children, ...this.groups.pins.children]) {
      const box = element.getBBox();
      this.anchors.set(element, [Number(element.dataset.x ?? box.x + box.width / 2), box.y + box.height / 2]);
    }
    this.cursor = this.svg.appendChild(drawn("circle", { class: "cursor", r: 0 }));
    const height = this.bottom - this.top;
    this.selection = this.svg.appendChild(drawn("rect", { class: "selection", y: this.top, height, width: 0 }));
    this.tip = figure.appendChild(Object.assign(document.createElement("div"), { className: "tip", hidden: true }));
    this.tip.setAttribute("role", "status");

    // Its title would show as a second tooltip.
    const title = this.svg.querySelector("title");
    this.svg.setAttribute("aria-label", title.textContent);
    this.svg.setAttribute("tabindex", "0");
    title.remove();
    this.svg.addEventListener("pointerdown", (event) => this.press(event));
    this.svg.addEventListener("pointermove", (event) => this.move(event));
    this.svg.addEventListener("pointerup", (event) => this.release(event));
    this.svg.addEventListener("pointercancel", () => this.endDrag());
    this.svg.addEventListener("keydown", (event) => this.key(event));
    figure.addEventListener("pointerleave", (event) => event.pointerType === "mouse" && this.show(null));
    figure.addEventListener("focusout", (event) => figure.contains(event.relatedTarget) || this.show(null));
  }

  // Maps runs and values to places, and back.
  scale(from, to, low, high) {
    const start = this.left + this.data.inset;
    const length = this.right - this.left - 2 * this.data.inset;
    const height = this.bottom - this.top;
    return {
      x: (position) => start + (to > from ? (position - from) / (to - from) : 0.5) * length,
      y: (value) => this.bottom - ((value - low) / (high - low)) * height,
      position: (x) => from + ((x - start) / length) * (to - from),
      value: (y) => low + ((this.bottom - y) / height) * (high - low),
    };
  }

  visiblePoints() {
    return [...this.data.runs.keys()].filter((at) => this.data.runs[at] >= view.from && this.data.runs[at] <= view.to);
  }

  zoom() {
    const isWhole = view.from === 0 && view.to === last;
    const values = this.visiblePoints().map((at) => this.data.values[at]);
    let [low, high] = this.data.range;
    if (!isWhole && values.length) {
      low = values.reduce((a, b) => Math.min(a, b));
      high = values.reduce((a, b) => Math.max(a, b));
      const padding = Math.max((high - low) / 10, Math.abs(high) / 50) || 1;
      [low, high] = [low - padding, high + padding];
    }
    this.now = isWhole ? this.whole : this.scale(view.from, view.to, low, high);
    this.moveDrawing(isWhole);
    this.groups.ticks.replaceChildren(...(isWhole ? this.asDrawn.ticks : this.ticks(low, high)));
    this.groups.axis.replaceChildren(...(isWhole ? this.asDrawn.axis : this.axis()));
    this.show(null);
  }

  moveDrawing(isWhole) {
    const { whole, now } = this;
    const [left, right] = [this.left, this.right].map((x) => (isWhole ? x : whole.x(now.position(x))));
    const [top, bottom] = [this.top, this.bottom].map((y) => whole.y(now.value(y)));
    this.groups.plot.setAttribute("viewBox", `${left} ${top} ${right - left} ${bottom - top}`);
    for (const [element, [x, y]] of this.anchors) {
      const newX = isWhole ? x : now.x(whole.position(x));
      const newY = element.parentNode === this.groups.pins ? now.y(whole.value(y)) : y;
      // At the edge of the whole chart, a label was drawn beside the place that it belongs to.
      const drawnX = isWhole ? x : Number(element.getAttribute("x") ?? x);
      element.setAttribute("transform", `translate(${newX - drawnX} ${newY - y})`);
      element.style.display = isWhole || (newX >= this.left && newX <= this.right) ? "" : "none";
    }
  }

  ticks(low, high) {
    return roundValues(low, high).flatMap((value) => {
      const y = this.now.y(value);
      const label = value.toLocaleString("en", { notation: "compact", maximumSignificantDigits: 4 });
      return [
        drawn("path", { d: `M${this.left} ${y}H${this.right}`, class: "grid" }),
        drawn("text", { x: this.left - 7, y: y + 4, class: "end" }, label),
      ];
    });
  }

  axis() {
    const y = Number(this.asDrawn.axis[0].getAttribute("y"));
    const positions = [0, 1, 2, 3].map((part) => Math.round(view.from + ((view.to - view.from) * part) / 3));
    return [...new Set(positions)].flatMap((position) => {
      const x = Math.min(this.now.x(position), this.right - 18);
      const labels = [runs[position].commit, runs[position].day].filter(Boolean);
      return labels.map((label, row) => drawn("text", { x, y: y + row * 13, class: "mid" }, label));
    });
  }

  show(point) {
    this.point = point;
    this.tip.hidden = point === null;
    this.cursor.setAttribute("r", point === null ? 0 : 4.5);
    if (point === null) return;
    const { values, spreads, unit } = this.data;
    const position = this.data.runs[point];
    const run = runs[position];
    const x = this.now.x(position);
    this.cursor.setAttribute("cx", x);
    this.cursor.setAttribute("cy", this.now.y(values[point]));

    const [low, high] = spreads.slice(2 * point, 2 * point + 2);
    const spread = low === high ? "" : ` (${shown(low)} to ${shown(high)})`;
    const link = Object.assign(document.createElement("a"), { href: runAddress(position), tabIndex: -1 });
    link.textContent = [run.day, run.commit, run.tag].filter(Boolean).join(" ");
    this.tip.replaceChildren(`${shown(values[point])} ${unit}${spread}\n`, link, `\n${run.subject}`);
    const isLeft = x < (this.left + this.right) / 2;
    this.tip.style.left = isLeft ? "0" : "";
    this.tip.style.right = isLeft ? "" : "0";
  }

  xOf(event) {
    const place = new DOMPoint(event.clientX, event.clientY).matrixTransform(this.svg.getScreenCTM().inverse());
    return clamp(place.x, this.left, this.right);
  }

  nearest(x) {
    const distance = (at) => Math.abs(this.now.x(this.data.runs[at]) - x);
    return this.visiblePoints().reduce((best, at) => (best === null || distance(at) < distance(best) ? at : best), null);
  }

  press(event) {
    if (event.button) return;
    this.dragStart = this.xOf(event);
    this.svg.setPointerCapture(event.pointerId);
  }

  move(event) {
    const x = this.xOf(event);
    this.show(this.nearest(x));
    if (this.dragStart === undefined) return;
    this.selection.setAttribute("x", Math.min(x, this.dragStart));
    this.selection.setAttribute("width", Math.abs(x - this.dragStart));
  }

  endDrag() {
    this.dragStart = undefined;
    this.selection.setAttribute("width", 0);
  }

  release(event) {
    const start = this.dragStart;
    const x = this.xOf(event);
    this.endDrag();
    if (start === undefined) return;
    if (Math.abs(x - start) >= LEAST_DRAG) {
      zoomTo(this.now.position(Math.min(x, start)), this.now.position(Math.max(x, start)));
      return;
    }
    // A finger cannot point, so a tap shows the run, and its link opens it.
    this.show(this.nearest(x));
    if (event.pointerType === "mouse") this.open();
  }

  open() {
    if (this.point !== null) location.href = runAddress(this.data.runs[this.point]);
  }

  key(event) {
    const points = this.visiblePoints();
    if (!points.length || event.ctrlKey || event.metaKey || event.altKey) return;
    const point = this.point ?? points.at(-1);
    const step = (by) => this.show(clamp(point + (this.point === null ? 0 : by), points[0], points.at(-1)));
    const zoomBy = (factor) => {
      const centre = this.data.runs[point];
      zoomTo(centre - (centre - view.from) * factor, centre + (view.to - centre) * factor);
      this.show(point);
    };
    const actions = {
      ArrowLeft: () => step(-1),
      ArrowRight: () => step(1),
      Home: () => this.show(points[0]),
      End: () => this.show(points.at(-1)),
      Enter: () => this.open(),
      Escape: () => zoomTo(0, last),
      "+": () => zoomBy(0.5),
      "-": () => zoomBy(2),
    };
    if (!actions[event.key]) return;
    event.preventDefault();
    actions[event.key]();
  }
}

const charts = [...document.querySelectorAll("figure.chart")].map((figure) => new Chart(figure));

function saveInAddress() {
  const state = new URLSearchParams();
  if (filter?.value) state.set("filter", filter.value);
  if (view.from > 0) state.set("from", runId(view.from));
  if (view.to < last) state.set("to", runId(view.to));
  history.replaceState(null, "", `#${state}`);
}

function applyZoom() {
  for (const chart of charts) chart.zoom();
  if (reset) reset.hidden = view.from === 0 && view.to === last;
}

function zoomTo(from, to) {
  view.from = clamp(Math.floor(from), 0, Math.max(last - 1, 0));
  view.to = clamp(Math.ceil(to), Math.min(view.from + 1, last), last);
  applyZoom();
  saveInAddress();
}

function applyFilter() {
  const words = filter.value.toLowerCase().split(/\s+/);
  for (const item of document.querySelectorAll(".filtered > *")) {
    const name = item.querySelector("figcaption, td").textContent.toLowerCase();
    item.hidden = !words.every((word) => name.includes(word));
  }
}

function loadFromAddress() {
  const state = new URLSearchParams(location.hash.slice(1));
  const positionOf = (key) => runs.findIndex((_, position) => runId(position) === state.get(key));
  view.from = Math.max(positionOf("from"), 0);
  view.to = positionOf("to") > view.from ? positionOf("to") : last;
  applyZoom();
  if (filter) {
    filter.value = state.get("filter") ?? "";
    applyFilter();
  }
}

for (const tools of document.querySelectorAll(".tools")) tools.hidden = false;
filter?.addEventListener("input", () => {
  applyFilter();
  saveInAddress();
});
reset?.addEventListener("click", () => zoomTo(0, last));
window.addEventListener("hashchange", loadFromAddress);
loadFromAddress();
