function readChart(figure) {
  const lists = { steps: [], faults: [], states: [], stalls: [], hits: [], limits: [], outcomes: [], points: [], excerpts: {} };
  const chart = { ...lists, ...JSON.parse(figure.querySelector("script").textContent) };
  chart.points = chart.points.map(([due, latency, outcome, traffic, seq, attempts, weight], i) => (
    { index: i, due, latency, outcome, traffic, seq, attempts, weight, excerpt: chart.excerpts[i] }));
  return chart;
}

// Timeline stacks a scenario's lanes and charts on one time axis, and handles pointer and keys for all of them.
class Timeline {
  constructor(figure) {
    this.figure = figure;
    this.chart = readChart(figure);
    this.axis = new TimeAxis(this.chart);
    this.lanes = new Lanes(this.chart, this.axis);
    this.scatter = this.chart.points.length > 0 ? new Scatter(this.chart, this.axis) : null;
    this.throughput = this.chart.rates ? new Throughput(this.chart, this.axis) : null;
    this.plots = [this.scatter, this.throughput].filter(Boolean);
    this.ticks = lane("ticks");
    this.waterfall = new Waterfall(this.chart, (point) => {
      this.stage.focus();
      this.pointAtRequest(point);
    });

    for (const part of ["idles", "selection", "crosshair", "ring", "tooltip"]) this[part] = element("div", part);
    this.tooltip.role = "status";
    this.overlay = element("div", "overlay", this.idles, this.selection, this.crosshair);
    this.stage = element("div", "stage", this.lanes.node, ...this.plots.map((plot) => plot.node), this.ticks.row, this.overlay, this.ring, this.tooltip);
    Object.assign(this.stage, { tabIndex: 0, role: "application", ariaLabel: "Timeline. Arrow keys step through requests; S goes to the slowest; Enter opens a request's waterfall; plus and minus zoom." });
    figure.append(element("div", "toolbar", this.legend(), this.controls()), this.stage, this.caption(), this.waterfall.node);

    this.listen();
    this.selection.hidden = true;
    this.build();
    new ResizeObserver(() => (this.stale || this.overlay.clientWidth !== this.axis.width) && requestAnimationFrame(() => this.build())).observe(this.stage);
  }

  legend() {
    return element("div", "legend", ...this.chart.outcomes.map(({ label, colour, count }, i) => {
      const toggle = button("", () => {
        const shown = this.scatter.hidden.delete(i);
        if (!shown) this.scatter.hidden.add(i);
        toggle.ariaPressed = shown;
        this.draw();
      }, element("i", `mark ${colour}`), label, element("b", "", number(count)));
      toggle.ariaPressed = true;
      return toggle;
    }));
  }

  controls() {
    const control = (text, name, change) => Object.assign(button("", () => this.change(change), text), { ariaLabel: name, title: name });
    this.resetButton = control("Reset", "Reset the zoom", (axis) => axis.reset());
    const controls = element("div", "controls",
      control("+", "Zoom in", (axis) => axis.zoom(0.5)), control("−", "Zoom out", (axis) => axis.zoom(2)), this.resetButton);
    if (this.scatter) controls.prepend(button("slowest", () => this.pointAtSlowest(), "Slowest"));
    if (this.axis.idle.length > 0) {
      const box = Object.assign(element("input"), { type: "checkbox", checked: true });
      box.addEventListener("change", () => this.change((axis) => axis.shorten(box.checked)));
      controls.prepend(element("label", "", box, "shorten idle time"));
    }
    return controls;
  }

  caption() {
    const { points, outcomes } = this.chart;
    const requests = outcomes.reduce((sum, outcome) => sum + outcome.count, 0);
    const thinned = points.length < requests
      ? `${number(points.length)} marks stand for ${number(requests)} requests, extremes and rare outcomes included; tables count them all. ` : "";
    return element("figcaption", "", `${thinned}${points.length > 0 ? "Click a request for its waterfall. " : ""}Drag to zoom, Shift-drag to pan, double-click to reset. Keys: ← → requests, S slowest, Enter waterfall, + − zoom, Shift ← → pan, 0 reset.`);
  }

  build() {
    // One that is hidden is built when it next has a width.
    this.stale = this.overlay.clientWidth === 0;
    if (this.stale) return;
    this.axis.width = this.overlay.clientWidth;
    for (const plot of this.plots) plot.build(this.overlay.offsetLeft);
    this.draw();
  }

  change(apply) {
    const point = this.pointed?.point;
    apply(this.axis);
    this.draw();
    // uPlot draws in a microtask, and only then are the marks in their new places.
    if (point) queueMicrotask(() => this.pointAtRequest(point));
  }

  pointAtRequest(point) {
    const mark = this.scatter.drawn.find((each) => each.point === point);
    if (mark) this.pointAt(mark);
  }

  pointAtSlowest() {
    const shown = this.chart.points.filter((point) => !this.scatter.hidden.has(point.outcome));
    if (shown.length === 0) return;
    const point = shown.reduce((a, b) => (b.latency > a.latency ? b : a));
    this.stage.focus({ preventScroll: true });
    this.pointed = { point };
    this.change((axis) => {
      const pixel = axis.pixel(point.due);
      if (pixel < 0 || pixel > axis.width) axis.pan(pixel / axis.width - 0.5);
    });
  }

  draw() {
    const { axis } = this;
    this.lanes.draw();
    for (const plot of this.plots) plot.draw();
    this.ticks.track.replaceChildren(...axis.ticks().map(({ pixel, label }) => place(element("span", "", label), pixel)));
    this.idles.replaceChildren(...axis.shortened.map(({ start, end }) => (
      place(element("div", "idle", element("span", "", `⋯ ${duration(end - start)} idle ⋯`)), axis.pixel(start), axis.pixel(end) - axis.pixel(start)))));
    this.resetButton.disabled = !axis.zoomed;
    this.clearPointer();
  }

  listen() {
    const { stage, axis } = this;
    const pixelOf = (event) => clamp(event.clientX - this.overlay.getBoundingClientRect().left, 0, axis.width);
    let anchor = null, panning = false, pressed = null;
    stage.addEventListener("pointerdown", (event) => {
      if (event.button !== 0) return;
      this.hover(event, pixelOf(event));
      [anchor, panning, pressed] = [pixelOf(event), event.shiftKey, this.pointed?.point];
      stage.setPointerCapture(event.pointerId);
    });
    stage.addEventListener("pointermove", (event) => {
      if (anchor === null) return this.hover(event, pixelOf(event));
      this.clearPointer();
      if (!panning) return this.select(anchor, pixelOf(event));
      this.change(() => axis.pan((anchor - pixelOf(event)) / axis.width));
      anchor = pixelOf(event);
    });
    stage.addEventListener("pointerup", (event) => {
      const ends = [anchor, pixelOf(event)].sort((a, b) => a - b);
      if (anchor !== null && !panning && ends[1] - ends[0] > 4) this.change(() => axis.show(...ends.map((pixel) => axis.timeAt(pixel))));
      if (ends[1] - ends[0] > 4 || panning) pressed = null;
    });
    stage.addEventListener("click", (event) => {
      // Moving the page at once would take the chart from under the second click of a double click.
      if (pressed && event.detail < 2) this.waterfall.open(pressed, 400);
    });
    stage.addEventListener("lostpointercapture", () => {
      anchor = null;
      this.selection.hidden = true;
    });
    stage.addEventListener("pointerleave", (event) => event.pointerType === "mouse" && this.clearPointer());
    stage.addEventListener("blur", () => this.clearPointer());
    stage.addEventListener("dblclick", () => this.change(() => axis.reset()));
    stage.addEventListener("wheel", (event) => {
      const sideways = event.shiftKey ? event.deltaX || event.deltaY : Math.abs(event.deltaX) > Math.abs(event.deltaY) && event.deltaX;
      if (event.ctrlKey || event.metaKey) this.change(() => axis.zoom(event.deltaY < 0 ? 0.8 : 1.25, pixelOf(event)));
      else if (sideways && axis.zoomed) this.change(() => axis.pan(sideways / axis.width));
      else return;
      event.preventDefault();
    }, { passive: false });
    stage.addEventListener("keydown", (event) => this.press(event));
  }

  press(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const direction = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    const factor = { "+": 0.5, "=": 0.5, "-": 2, 0: Infinity, Escape: Infinity }[event.key];
    if (direction && event.shiftKey) this.change((axis) => axis.pan(direction / 4));
    else if (direction) this.stepThroughRequests(direction);
    else if (event.key.toLowerCase() === "s" && this.scatter) this.pointAtSlowest();
    else if (event.key === "Enter" && this.pointed) this.waterfall.open(this.pointed.point);
    else if (factor) this.change((axis) => (factor === Infinity ? axis.reset() : axis.zoom(factor, this.pointed?.x)));
    else return;
    event.preventDefault();
  }

  stepThroughRequests(direction) {
    const drawn = this.scatter?.drawn ?? [];
    const current = drawn.indexOf(this.pointed);
    const next = current < 0 ? drawn.at(direction > 0 ? 0 : -1) : drawn[clamp(current + direction, 0, drawn.length - 1)];
    if (next) this.pointAt(next);
  }

  select(from, to) {
    place(this.selection, Math.min(from, to), Math.abs(to - from)).hidden = false;
  }

  hover(event, pixel) {
    this.clearPointer();
    const plotTop = this.scatter?.uplot.over.getBoundingClientRect().top;
    const mark = event.target.closest(".latency") && this.scatter.nearest(pixel, event.clientY - plotTop);
    if (mark) return this.pointAt(mark);
    const time = this.axis.timeAt(pixel);
    const text = event.target.closest("[data-tip]")?.dataset.tip ?? (event.target.closest(".rates") ? this.throughput.describe(time) : moment(time));
    this.tell(text.split("\n").map((line) => element("div", "", line)), pixel, event.clientY - this.stage.getBoundingClientRect().top);
  }

  pointAt(mark) {
    const top = mark.y + this.scatter.uplot.over.getBoundingClientRect().top - this.stage.getBoundingClientRect().top;
    this.pointed = mark;
    this.stage.classList.add("on-request");
    place(this.ring, this.overlay.offsetLeft + mark.x).style.top = `${top}px`;
    this.ring.hidden = false;
    this.tell(this.scatter.describe(mark.point), mark.x, top);
  }

  tell(lines, pixel, top) {
    const { tooltip, stage } = this;
    place(this.crosshair, pixel).hidden = false;
    tooltip.replaceChildren(...lines);
    const x = this.overlay.offsetLeft + pixel;
    place(tooltip, x + 16 + tooltip.offsetWidth < stage.clientWidth ? x + 16 : Math.max(x - 16 - tooltip.offsetWidth, 0));
    const windowTop = -stage.getBoundingClientRect().top, { offsetHeight } = tooltip;
    const fitsBelow = top + 14 + offsetHeight <= Math.min(stage.clientHeight, windowTop + innerHeight);
    tooltip.style.top = `${clamp(fitsBelow ? top + 14 : top - 14 - offsetHeight, windowTop, windowTop + innerHeight - offsetHeight)}px`;
  }

  clearPointer() {
    this.pointed = null;
    this.stage.classList.remove("on-request");
    this.ring.hidden = this.crosshair.hidden = true;
    this.tooltip.replaceChildren();
  }

  // link ties the written steps to the axis: pointing at one shades its time, and its number zooms to it.
  link(items) {
    this.chart.steps.forEach(({ kind, start, end = start }, i) => {
      if (kind === "skipped") return;
      // A step that saw no request of its own is shown with the one that it judged or led to.
      const { steps, points } = this.chart;
      const sends = (step) => points.some(({ due }) => due >= step.start && due <= step.end);
      const zoomTo = (axis) => {
        const other = (sends(steps[i]) ? steps[i] : steps.slice(0, i).findLast(sends) ?? steps.slice(i).find(sends)) ?? { start: 0, end: this.chart.length };
        const from = Math.min(start, other.start), to = Math.max(end, other.end), margin = Math.max((to - from) * 0.1, 5);
        axis.show(from - margin, to + margin);
      };
      const zoom = button("number", () => {
        this.change(zoomTo);
        this.selection.hidden = true;
        this.stage.scrollIntoView({ block: "nearest" });
      }, i + 1);
      zoom.title = zoom.ariaLabel = `Zoom to step ${i + 1}`;
      items[i].querySelector(".number").replaceWith(zoom);
      items[i].addEventListener("pointerenter", () => this.select(this.axis.pixel(start), this.axis.pixel(end)));
      items[i].addEventListener("pointerleave", () => (this.selection.hidden = true));
    });
  }
}
