// Lanes are the rows above the charts: steps, faults, breaker states, hits and stalls.
class Lanes {
  constructor(chart, axis) {
    this.axis = axis;
    this.node = element("div", "lanes");
    this.lanes = [];
    const steps = chart.steps.map((step, i) => ({ ...step, number: i + 1 })).filter((step) => step.kind !== "skipped");
    this.add("step-marks", "", "Steps", steps, this.drawSteps);
    const groups = [
      ["faults", "fault", chart.faults, this.drawSpans],
      ["states", "breaker", chart.states, this.drawSpans],
      ["hits", "received", chart.hits, this.drawHits],
      ["stalls", "stalls", chart.stalls, this.drawSpans],
    ];
    for (const [className, role, items, draw] of groups) {
      for (const name of new Set(items.map((item) => item.lane))) {
        this.add(className, role, name, items.filter((item) => item.lane === name), draw);
      }
    }
  }

  add(className, role, name, items, draw) {
    // A long name is cut at its end, which is all that tells one replica's band from another's.
    const [, shown = name, aside = role] = /^(.+) on (replica \d+)$/.exec(name) ?? [];
    const { row, track } = lane(className, element("b", "", shown), element("small", "", aside));
    row.firstChild.title = name;
    this.node.append(row);
    this.lanes.push(() => track.replaceChildren(...draw.call(this, items)));
  }

  draw() {
    for (const draw of this.lanes) draw();
  }

  visible(items) {
    const { axis } = this;
    return items
      .map((item) => ({ ...item, left: axis.pixel(item.start), right: axis.pixel(item.end ?? item.start) }))
      .filter(({ left, right }) => right >= 0 && left <= axis.width + 0.5)
      .map((item) => ({ ...item, left: clamp(item.left, 0, axis.width - 3), right: Math.min(item.right, axis.width) }));
  }

  // A fault too short for its text gets it beside the mark, unless the one before took the room.
  drawSpans(spans) {
    let free = 0;
    return this.visible(spans).flatMap(({ lane, text, kind, start, end = start, left, right }) => {
      const needed = 14 + 6.5 * text.length, beside = kind === "faulty" && right - left < Math.min(needed, 160);
      const node = element("div", `span ${kind} ${beside || right - left < 30 ? "narrow" : ""}`, text);
      node.dataset.tip = `${lane} ${text}\n${moment(start)} to ${moment(end)} (${duration(end - start)})`;
      place(node, left, right - left);
      const from = right + needed <= this.axis.width ? right + 4 : left - needed;
      if (!beside || from < free) return [node];
      free = from + needed;
      return [node, place(element("div", "span-label", text), from)];
    });
  }

  drawHits(hits) {
    const shown = this.visible(hits);
    return shown.map(({ lane, text, kind, start, left }, i) => {
      const room = (shown[i + 1]?.left ?? this.axis.width) - left;
      const node = element("div", "hit", element("i", `mark ${kind}`), room > 16 + 7 * text.length ? text : "");
      node.dataset.tip = `${lane} received a request at ${moment(start)}\nits answer: ${text}`;
      return place(node, left);
    });
  }

  // Most steps take no time, so those that would overlap share one mark. A step that did not pass
  // always has its own.
  drawSteps(steps) {
    const marks = [];
    const least = (mark) => 16 + 7 * stepRange(mark.steps).length;
    for (const step of this.visible(steps)) {
      const last = marks.at(-1);
      const crowded = last && step.left < last.left + least(last);
      if (crowded && step.kind === "passed" && step.right - step.left < 90) last.steps.push(step);
      else marks.push({ left: crowded ? last.left + least(last) : step.left, steps: [step] });
    }
    let edge = this.axis.width;
    return marks.reverse().map((mark) => {
      const left = Math.min(mark.left, edge - least(mark)), width = edge - left - 1;
      edge = left;
      const longest = mark.steps.reduce((a, b) => (b.right - b.left > a.right - a.left ? b : a));
      const sign = { failed: "✕ ", inconclusive: "? " }[mark.steps[0].kind] ?? "";
      const node = element("div", `step-mark ${mark.steps[0].kind}`, element("b", "", sign + stepRange(mark.steps)), width > 100 ? longest.text : "");
      node.dataset.tip = mark.steps.map((step) => `${step.number}. ${step.text}`).join("\n");
      return place(node, left, width);
    }).reverse();
  }
}

function stepRange(steps) {
  const [first, last] = [steps[0], steps.at(-1)];
  // The space keeps room for the sign of a step that did not pass.
  return first === last ? `${first.number}${first.kind === "passed" ? "" : "  "}` : `${first.number}–${last.number}`;
}
