// The files of this folder are joined, in name order, into one script. Text enters the page only as text nodes.

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

function button(className, onClick, ...children) {
  const node = element("button", className, ...children);
  node.type = "button";
  node.addEventListener("click", onClick);
  return node;
}

function place(node, left, width) {
  node.style.left = `${left}px`;
  if (width !== undefined) node.style.width = `${width}px`;
  return node;
}

function lane(className, ...name) {
  const track = element("div", "track");
  return { track, row: element("div", `lane ${className}`, element("div", "lane-name", ...name), track) };
}

// look resolves a colour, and a class's shape, for the canvas, which knows no style sheet.
function look(className, variable = "--tone") {
  const probe = document.body.appendChild(element("i", className));
  probe.style.color = `var(${variable})`;
  const style = getComputedStyle(probe);
  const corners = style.getPropertyValue("--shape").split(",").map((corner) => corner.trim().split(" ").map((n) => parseFloat(n) / 100 - 0.5));
  const colour = style.color;
  probe.remove();
  return { colour, corners };
}

function themeColour(name) {
  return look("", `--${name}`).colour;
}

function faded(colour, alpha) {
  return colour.replace(")", `, ${alpha})`);
}

function number(n) {
  return n.toLocaleString("en", { maximumFractionDigits: n >= 100 ? 0 : n >= 10 ? 1 : 2 });
}

function duration(ms) {
  return ms >= 999.5 ? `${number(ms / 1000)}s` : `${number(ms)}ms`;
}

function moment(ms) {
  return `${(ms / 1000).toFixed(3)}s`;
}

function clamp(n, low, high) {
  return Math.min(Math.max(n, low), high);
}
