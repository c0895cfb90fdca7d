// Scatter draws each request at the time it was due, as high as its latency.
class Scatter extends Plot {
  constructor(chart, axis) {
    super("latency", chart, axis, element("b", "", "Latency"), "log scale");
    this.hidden = new Set();
    this.drawn = [];
    const latencies = chart.points.map((point) => point.latency);
    // A configured limit far above every request is named at the top, and leaves the scale alone.
    const reach = 20 * latencies.reduce((a, b) => Math.max(a, b));
    const values = [...latencies, ...chart.limits.filter((limit) => limit.asserted || limit.value <= reach).map((limit) => limit.value)];
    this.low = Math.max(values.reduce((a, b) => Math.min(a, b)), 0.01) / 1.5;
    const top = Math.max(values.reduce((a, b) => Math.max(a, b)), this.low * 8);
    this.high = top * (top / this.low) ** 0.09;
  }

  data() {
    return [[0, this.axis.width], [this.low, this.high]];
  }

  options() {
    this.looks = this.chart.outcomes.map((outcome) => look(outcome.colour));
    return {
      height: this.chart.points.length > 200 ? 300 : 220,
      scale: { distr: 3, range: () => [this.low, this.high] },
      splits: () => roundLatencies(this.low, this.high, 9),
      label: duration,
      series: [{ paths: () => null, points: { show: false } }],
      draw: (ctx, u) => {
        this.drawPoints(ctx, u);
        this.drawLimits(ctx, u);
      },
    };
  }

  drawPoints(ctx, u) {
    const { axis, chart } = this;
    this.drawn = chart.points
      .filter((point) => !this.hidden.has(point.outcome))
      .map((point) => ({ point, x: axis.pixel(point.due), y: u.valToPos(Math.max(point.latency, this.low), "y") }))
      .filter(({ x }) => x >= -1 && x <= axis.width + 1);
    const counts = chart.outcomes.map(() => 0);
    const slowest = chart.outcomes.map(() => 0);
    for (const { point } of this.drawn) {
      counts[point.outcome]++;
      slowest[point.outcome] = Math.max(slowest[point.outcome], point.latency);
    }
    Object.assign(ctx, { strokeStyle: this.colours.card, lineWidth: 2, lineJoin: "round" });
    // Rare outcomes are drawn last and larger, so that a crowd cannot hide them.
    for (const { point, x, y } of this.drawn.toSorted((a, b) => counts[b.point.outcome] - counts[a.point.outcome])) {
      const { colour, corners } = this.looks[point.outcome];
      const count = counts[point.outcome];
      const extreme = point.latency === slowest[point.outcome];
      const size = count <= 30 ? 10 : count <= 300 || extreme ? 7 : count <= 2000 ? 5 : 4;
      ctx.fillStyle = colour;
      if (count <= 60) {
        ctx.globalAlpha = 0.3;
        ctx.fillRect(x, y - 0.75, axis.pixel(point.due + point.latency) - x, 1.5);
      }
      ctx.globalAlpha = count <= 60 || extreme ? 1 : Math.min(0.7 + Math.log10(point.weight) / 6, 1);
      ctx.beginPath();
      for (const [dx, dy] of corners) ctx.lineTo(x + dx * size, y + dy * size);
      ctx.closePath();
      if (count <= 30) ctx.stroke();
      ctx.fill();
    }
    ctx.globalAlpha = 1;
  }

  drawLimits(ctx, u) {
    const { axis, colours } = this;
    const lines = this.chart.limits
      .map((limit) => ({
        ...limit,
        y: limit.value > this.high ? -1 : Math.round(u.valToPos(limit.value, "y")) + 0.5,
        colour: limit.outcomes?.length === 1 ? this.looks[limit.outcomes[0]].colour : limit.asserted ? colours.ink : colours.quiet,
        // A bound lies only over the requests that it speaks of.
        from: limit.end ? Math.max(axis.pixel(limit.start ?? 0) - 6, 0) : 0,
        to: limit.end ? Math.min(axis.pixel(limit.end) + 6, axis.width) : axis.width,
      }))
      .filter(({ from, to }) => from < to)
      .sort((a, b) => a.y - b.y);
    for (const { y, colour, asserted, from, to } of lines) {
      Object.assign(ctx, { strokeStyle: colour, lineWidth: 1 });
      ctx.setLineDash(asserted ? [2, 3] : [7, 4]);
      ctx.beginPath();
      ctx.moveTo(from, y);
      ctx.lineTo(to, y);
      ctx.stroke();
    }

    Object.assign(ctx, { font: `11px ${this.font}`, textAlign: "right", textBaseline: "bottom" });
    let right, baseline = -Infinity;
    this.labels = lines.map(({ y, colour, label, to }) => {
      const text = `${y < 0 ? "↑ " : ""}${label}`;
      const width = Math.min(ctx.measureText(text).width, axis.width - 12);
      // Labels of lines that lie close together share a row, as far as they fit.
      if (y - 2 - baseline > 13) [right, baseline] = [axis.width - 6, Math.max(y - 2, 13)];
      else if (right - width < 3) [right, baseline] = [axis.width - 6, baseline + 14];
      right = Math.min(right, Math.max(to, width + 6));
      ctx.fillStyle = faded(colours.card, 0.85);
      ctx.fillRect(right - width - 3, baseline - 13, width + 6, 13);
      ctx.fillStyle = colour;
      ctx.fillText(text, right, baseline, width);
      right -= width + 16;
      return { text, left: right + 16 };
    });
  }

  nearest(x, y) {
    let best, least = 16;
    for (const mark of this.drawn) {
      const distance = Math.hypot(mark.x - x, mark.y - y);
      if (distance < least) [best, least] = [mark, distance];
    }
    return best;
  }

  describe(point) {
    const outcome = this.chart.outcomes[point.outcome], traffic = this.chart.traffic[point.traffic];
    const lines = [
      element("div", "", element("i", `mark ${outcome.colour}`), element("b", "", duration(point.latency)), ` ${outcome.label}`),
      element("div", "", targetOf(this.chart, point)),
      element("div", "quiet", `request ${number(point.seq + 1)} of step ${traffic.step}, due at ${moment(point.due)}`),
    ];
    if (point.attempts > 1 && traffic.relayed) lines.push(element("div", "quiet", `led to ${point.attempts} calls at the mocks behind the upstream`));
    else if (point.attempts > 0) lines.push(element("div", "quiet", `reached the upstream ${point.attempts === 1 ? "once" : `${point.attempts} times`}`));
    if (point.weight > 1) lines.push(element("div", "quiet", `the slowest of ${number(point.weight)} like it at this spot`));
    if (point.excerpt) lines.push(element("code", "", point.excerpt));
    return lines;
  }
}

function targetOf(chart, point) {
  const traffic = chart.traffic[point.traffic];
  return traffic.targets[traffic.turns?.[point.seq % traffic.of] ?? point.seq % traffic.of] ?? "";
}

// roundLatencies are about `most` labels for a log scale.
function roundLatencies(low, high, most) {
  const decades = Math.log10(high / low);
  const factors = decades * 3 <= most ? [1, 2, 5] : decades * 2 <= most ? [1, 3] : [1];
  const values = [];
  for (let power = Math.floor(Math.log10(low)); 10 ** power <= high; power++) {
    values.push(...factors.map((factor) => factor * 10 ** power));
  }
  return values.filter((value) => value >= low && value <= high);
}
