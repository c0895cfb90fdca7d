// TimeAxis maps a scenario's milliseconds to pixels, for every lane and chart alike. It can
// shorten idle stretches, or a 30s wait would crush five requests into one pixel.
class TimeAxis {
  // The inset keeps the first mark whole.
  static inset = 6;

  constructor(chart) {
    this.length = chart.length;
    this.idle = idleStretches(chart);
    this.width = 1;
    this.shorten(true);
  }

  shorten(on) {
    this.shortened = on ? this.idle : [];
    const busy = this.length - this.shortened.reduce((sum, gap) => sum + gap.end - gap.start, 0);
    this.idleSize = busy * 0.16;
    this.reset();
  }

  // A position is a time from which the idle time before it has been cut.
  position(time) {
    let position = time;
    for (const { start, end } of this.shortened) {
      position -= clamp((time - start) / (end - start), 0, 1) * (end - start - this.idleSize);
    }
    return position;
  }

  time(position) {
    let time = position;
    for (const { start, end } of this.shortened) {
      time += clamp((position - this.position(start)) / this.idleSize, 0, 1) * (end - start - this.idleSize);
    }
    return time;
  }

  pixel(time) {
    return TimeAxis.inset + ((this.position(time) - this.from) / (this.to - this.from)) * (this.width - TimeAxis.inset);
  }

  timeAt(pixel) {
    return this.time(this.from + ((pixel - TimeAxis.inset) / (this.width - TimeAxis.inset)) * (this.to - this.from));
  }

  get whole() {
    return this.position(this.length);
  }

  get zoomed() {
    return this.to - this.from < this.whole * 0.999;
  }

  reset() {
    this.view(0, this.whole);
  }

  view(from, to) {
    const size = clamp(to - from, Math.min(1, this.whole), this.whole);
    this.from = clamp((from + to - size) / 2, 0, this.whole - size);
    this.to = this.from + size;
  }

  show(start, end) {
    this.view(this.position(start), this.position(end));
  }

  zoom(factor, pixel = this.width / 2) {
    const centre = this.position(this.timeAt(pixel));
    this.view(centre - (centre - this.from) * factor, centre + (this.to - centre) * factor);
  }

  pan(share) {
    const shift = (this.to - this.from) * share;
    this.view(this.from + shift, this.to + shift);
  }

  // ticks are round times, far enough apart to read, and outside the shortened stretches.
  ticks() {
    const least = ((this.to - this.from) * (this.width < 500 ? 42 : 70)) / this.width;
    const power = 10 ** Math.floor(Math.log10(least));
    const step = power * [1, 2, 5, 10].find((factor) => factor * power >= least);
    const decimals = clamp(Math.ceil(-Math.log10(step / 1000) - 1e-9), 0, 5);
    const ticks = [];
    const last = this.time(this.to);
    for (let n = Math.ceil(this.time(this.from) / step); n * step <= last; n++) {
      const time = n * step;
      const gap = this.shortened.find(({ start, end }) => time > start && time < end);
      if (gap) n = Math.max(n, Math.ceil(gap.end / step) - 1);
      else ticks.push({ pixel: this.pixel(time), label: `${(time / 1000).toFixed(decimals)}s` });
    }
    return ticks;
  }
}

// idleStretches are the few gaps with no request in flight that each outlast all the rest together.
function idleStretches(chart) {
  const shortestGap = 300, mostGaps = 6;
  const busy = [
    ...chart.points.map((point) => [point.due, point.due + point.latency]),
    [chart.length, chart.length],
  ].sort((a, b) => a[0] - b[0]);
  const gaps = [];
  let reached = 0;
  for (const [start, end] of busy) {
    if (start - reached >= shortestGap) gaps.push({ start: reached, end: start });
    reached = Math.max(reached, end);
  }
  const size = (gap) => gap.end - gap.start;
  gaps.sort((a, b) => size(b) - size(a));
  for (let count = Math.min(gaps.length, mostGaps); count > 0 && chart.points.length > 0; count--) {
    const longest = gaps.slice(0, count);
    const rest = chart.length - longest.reduce((sum, gap) => sum + size(gap), 0);
    if (rest > 0 && size(longest.at(-1)) > rest) {
      const margin = rest * 0.03;
      return longest.map(({ start, end }) => ({ start: start + margin, end: end - margin })).sort((a, b) => a.start - b.start);
    }
  }
  return [];
}
