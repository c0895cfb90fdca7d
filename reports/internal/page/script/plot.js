// Plot is a uPlot chart whose x scale is the pixels of the shared time axis.
class Plot {
  constructor(className, chart, axis, ...name) {
    this.chart = chart;
    this.axis = axis;
    this.name = element("div", "plot-name", ...name);
    this.node = element("div", `plot ${className}`, this.name);
  }

  // build starts afresh, for a new width or theme.
  build(gutter) {
    this.colours = Object.fromEntries(["ink", "quiet", "line", "card", "red", "orange"].map((name) => [name, themeColour(name)]));
    this.font = getComputedStyle(this.node).fontFamily;
    const { height, scale, splits, label, series, draw } = this.options();
    this.uplot?.destroy();
    this.uplot = new uPlot({
      width: gutter + this.axis.width,
      height,
      padding: [8, 0, 8, 0],
      cursor: { show: false },
      legend: { show: false },
      scales: { x: { time: false, range: () => [0, this.axis.width] }, y: scale },
      axes: [
        { show: false },
        {
          size: gutter, gap: 8, space: 28, splits, filter: (_, values) => values, values: (_, values) => values.map(label),
          font: `11px ${this.font}`, stroke: this.colours.quiet, ticks: { show: false }, grid: { stroke: this.colours.line, width: 1 },
        },
      ],
      series: [{}, ...series],
      hooks: { drawClear: [(u) => this.paint(u, this.drawBackdrop)], draw: draw ? [(u) => this.paint(u, draw)] : [] },
    }, this.data(), this.node);
  }

  draw() {
    this.uplot.setData(this.data());
  }

  // paint lets draw work in CSS pixels from the plot's corner.
  paint(u, draw) {
    const { ctx, bbox } = u;
    ctx.save();
    ctx.beginPath();
    ctx.rect(bbox.left, bbox.top, bbox.width, bbox.height);
    ctx.clip();
    ctx.translate(bbox.left, bbox.top);
    ctx.scale(uPlot.pxRatio, uPlot.pxRatio);
    draw.call(this, ctx, u, bbox.height / uPlot.pxRatio);
    ctx.restore();
  }

  // The backdrop carries the lanes down through the chart: a tint for faults, a line for each transition.
  drawBackdrop(ctx, _, height) {
    const { axis, chart, colours } = this;
    ctx.beginPath();
    for (const { kind, start, end = start } of chart.faults) {
      const throughout = start <= chart.points[0].due && end >= chart.points.at(-1).due;
      if (kind === "faulty" && !throughout) ctx.rect(axis.pixel(start), 0, axis.pixel(end) - axis.pixel(start), height);
    }
    ctx.fillStyle = faded(colours.orange, 0.06);
    ctx.fill();
    ctx.fillStyle = faded(colours.line, 0.6);
    for (const { pixel } of axis.ticks()) ctx.fillRect(Math.round(pixel), 0, 1, height);
    chart.states.forEach((state, i) => {
      if (chart.states[i - 1]?.lane !== state.lane) return;
      ctx.fillStyle = faded(state.kind === "OPEN" ? colours.red : colours.quiet, chart.states.length > 8 ? 0.2 : 0.45);
      ctx.fillRect(Math.round(axis.pixel(state.start)), 0, 1, height);
    });
  }
}
