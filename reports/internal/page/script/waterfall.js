// Waterfall shows one request of a timeline: each app, breaker and attempt that had a part in it, on the request's own axis.
class Waterfall {
  constructor(chart, onClose) {
    Object.assign(this, { chart, onClose });
    this.node = Object.assign(element("section", "waterfall"), { hidden: true, tabIndex: -1, ariaLabel: "Waterfall of the request" });
    this.node.addEventListener("keydown", (event) => event.key === "Escape" && this.close());
  }

  open(point, scrollAfter = 0) {
    this.point = point;
    const { texts, byPoint } = this.chart.waterfalls, kept = byPoint[point.index];
    const rows = (kept?.r ?? []).map(([kind, depth, service, name, outcome, start, length, failed, planned, ...tags]) => (
      { kind: texts[kind], depth, service: texts[service], name: texts[name], outcome: texts[outcome], start, length, failed, planned, tags: tags.map((i) => texts[i]) }));
    const { label, colour } = this.chart.outcomes[point.outcome];
    rows[0] = { kind: "request", depth: 0, service: "client", name: targetOf(this.chart, point), start: 0, length: point.latency, tags: [], ...rows[0], outcome: label, colour };
    // What a mock meant to do is drawn too, but may not squeeze what happened.
    const reach = Math.max(...rows.map((row) => row.start + row.length), 0.001);
    const scale = Math.min(Math.max(reach, ...rows.map((row) => row.start + (row.planned ?? 0))), 2 * reach);

    this.node.replaceChildren(
      this.heading(point, kept),
      ...(kept?.s ? [element("ul", "shares", ...kept.s.map(([place, took]) => element("li", "", element("b", "", duration(took)), ` ${texts[place]}`)))] : []),
      this.ticks(scale), ...rows.map((row) => this.row(row, scale)), this.footnote(point, rows, kept));
    this.node.hidden = false;
    this.node.focus({ preventScroll: true });
    setTimeout(() => this.node.scrollIntoView({ block: "nearest" }), scrollAfter);
  }

  close() {
    this.node.hidden = true;
    this.onClose(this.point);
  }

  heading(point, kept) {
    const traffic = this.chart.traffic[point.traffic];
    const heading = element("header", "", element("h3", "", `Request ${number(point.seq + 1)} of step ${traffic.step} took ${duration(point.latency)}`));
    if (traffic.trace) {
      const id = traffic.trace + point.seq.toString(16).padStart(10, "0");
      heading.append(element("code", "trace-id", id));
      if (kept?.z) heading.append(Object.assign(element("a", "", "Open in Zipkin"), { href: this.chart.waterfalls.texts[kept.z] + id, target: "_blank", rel: "noreferrer" }));
    }
    heading.append(button("close", () => this.close(), "Close"));
    return heading;
  }

  ticks(scale) {
    const unit = 10 ** Math.floor(Math.log10(scale / 4));
    const step = unit * [1, 2, 5, 10].find((factor) => scale / (unit * factor) <= 4.5);
    const track = element("div", "extent");
    for (let at = 0; at <= scale * 0.97; at += step) track.append(this.stretch(element("span", "", duration(at)), at, 0, scale));
    return Object.assign(element("div", "scale", track), { ariaHidden: true });
  }

  stretch(node, start, length, scale) {
    const percent = (ms) => `${(100 * ms) / scale}%`, from = clamp(start, 0, scale);
    node.style.left = percent(from);
    if (length) node.style.width = percent(clamp(start + length, from, scale) - from);
    return node;
  }

  row(row, scale) {
    const what = element("span", "what", element("b", "", row.service), " ", element("span", "", row.name));
    if (row.outcome) what.append(" ", element("em", "", row.outcome));
    what.style.setProperty("--depth", Math.min(row.depth, 8));
    const track = element("span", "extent", this.stretch(element("i", "lasted"), row.start, row.length, scale));
    if (row.planned) track.prepend(this.stretch(element("i", "planned"), row.start, row.planned, scale));
    const facts = ["began", `${duration(Math.max(row.start, 0))} into the request`, ...row.tags];
    return element("details", `part of-${row.kind} ${row.colour ?? (row.failed ? "went-wrong" : "")}`,
      element("summary", "", what, element("span", "length", duration(row.length)), track),
      element("dl", "facts", ...facts.map((text, i) => element(i % 2 ? "dd" : "dt", "", text))));
  }

  footnote(point, rows, kept) {
    if (kept) {
      const traced = rows.some((row) => row.kind === "span");
      return element("p", "quiet", traced ? "From the apps' spans, the breakers' events and the mocks' hits. A row opens its details."
        : "From the breakers' events and the mocks' hits; no app's span of this request was kept. A row opens its details.");
    }
    const apart = (other) => Math.abs(other.due - point.due) / this.chart.length + Math.abs(Math.log10((other.latency + 0.01) / (point.latency + 0.01))) / 4;
    const alike = this.chart.points.filter((other) => other.outcome === point.outcome && this.chart.waterfalls.byPoint[other.index]);
    const note = element("p", "quiet", "The page has room for the details of only some requests, the slowest and the rare ones first. ");
    if (alike.length > 0) note.append(button("nearest", () => this.open(alike.reduce((a, b) => (apart(b) < apart(a) ? b : a))), "Open the nearest like it"));
    return note;
  }
}
