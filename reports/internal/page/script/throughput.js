// Throughput draws the rates asked for, sent, and received by each mock.
class Throughput extends Plot {
  constructor(chart, axis) {
    super("rates", chart, axis, element("b", "", "Requests/s"));
    const { asked, sent, upstream } = chart.rates;
    const tones = ["teal", "violet", "pink", "olive", "brown", "green"];
    this.lines = [
      { name: "sent", values: sent, tone: "quiet", style: "" },
      ...Object.entries(upstream).map(([service, values], i) => ({ name: `at ${service}`, values, tone: tones[i % tones.length], style: "filled" })),
    ];
    if (asked) this.lines.unshift({ name: "asked", values: asked, tone: "ink", style: "dashed" });
    for (const { name, tone, style } of this.lines) {
      const key = element("i", `key ${style}`);
      key.style.color = `var(--${tone})`;
      this.name.append(Object.assign(element("div", "", key, name), { title: name }));
    }
    this.peak = Math.max(1, ...this.lines.flatMap((line) => line.values));
  }

  // Each bin is a step, so the last one needs a closing point.
  data() {
    const { bin, sent } = this.chart.rates;
    const edges = Array.from({ length: sent.length + 1 }, (_, i) => this.axis.pixel(i * bin));
    return [edges, ...this.lines.map(({ values }) => [...values, values.at(-1)])];
  }

  options() {
    return {
      height: Math.max(112, 36 + 16 * this.lines.length),
      scale: { range: () => [0, this.peak * 1.1] },
      label: number,
      series: this.lines.map(({ tone, style }) => ({
        stroke: themeColour(tone),
        width: 1.5,
        dash: style === "dashed" ? [4 * devicePixelRatio, 4 * devicePixelRatio] : undefined,
        fill: style === "filled" ? faded(themeColour(tone), 0.16) : undefined,
        paths: uPlot.paths.stepped({ align: 1 }),
        points: { show: false },
      })),
    };
  }

  describe(time) {
    const { bin, sent } = this.chart.rates;
    const i = clamp(Math.floor(time / bin), 0, sent.length - 1);
    return [`${moment(i * bin)} to ${moment((i + 1) * bin)}`, ...this.lines.map(({ name, values }) => `${name}: ${number(values[i])}/s`)].join("\n");
  }
}
