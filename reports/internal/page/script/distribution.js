// drawDistribution gives each outcome a histogram of all its requests, on one log scale. Each has
// its own height, or a rare outcome would be flat.
function drawDistribution(node, outcomes) {
  const binsPerDecade = 10;
  const edge = (bin) => 10 ** (bin / binsPerDecade) / 1000;
  const bins = outcomes.flatMap((outcome) => Object.keys(outcome.histogram).map(Number));
  const first = Math.min(...bins) - 2, count = Math.max(Math.max(...bins) + 3 - first, 12);
  const percent = (bin) => `${((bin - first) / count) * 100}%`;

  node.append(element("h3", "", "Latency distribution"));
  for (const { label, colour, histogram } of outcomes) {
    const { row, track } = lane("", element("i", `mark ${colour}`), label);
    const peak = Math.max(...Object.values(histogram));
    for (const [key, requests] of Object.entries(histogram)) {
      const bin = Number(key), bar = element("div", `bar ${colour}`);
      Object.assign(bar.style, { left: percent(bin), width: percent(first + 1), height: `${(requests / peak) * 100}%` });
      bar.title = `${number(requests)} from ${duration(edge(bin))} to ${duration(edge(bin + 1))}`;
      track.append(bar);
    }
    node.append(row);
  }
  const { row, track } = lane("ticks");
  for (const value of roundLatencies(edge(first), edge(first + count - 1), 6)) {
    const tick = track.appendChild(element("span", "", duration(value)));
    tick.style.left = percent(binsPerDecade * Math.log10(value * 1000));
  }
  node.append(row);
}
