const timelines = new Map();

// A scenario is drawn when it is first opened, so a page of hundreds loads at once.
function drawScenario(scenario) {
  const figure = scenario.querySelector(".timeline");
  if (!scenario.open || !figure || timelines.has(scenario.id)) return;
  const timeline = new Timeline(figure);
  timelines.set(scenario.id, timeline);
  timeline.link(scenario.querySelectorAll("ol.steps > li"));
  const distribution = scenario.querySelector(".distribution");
  if (distribution) drawDistribution(distribution, timeline.chart.outcomes);
}

function applyFilters(form, scenarios) {
  const { verdict, tag, words } = Object.fromEntries(new FormData(form));
  const wanted = words.trim().toLowerCase();
  for (const scenario of scenarios) {
    const mentions = () => [...scenario.querySelectorAll(".name, .sentence")].some((node) => node.textContent.toLowerCase().includes(wanted));
    scenario.hidden = !((!verdict || scenario.dataset.verdict === verdict) && (!tag || scenario.dataset.tags.split(" ").includes(tag)) && (!wanted || mentions()));
  }
  for (const feature of document.querySelectorAll(".feature")) feature.hidden = !feature.querySelector(".scenario:not([hidden])");
  const shown = scenarios.filter((scenario) => !scenario.hidden).length;
  document.getElementById("shown").textContent = shown < scenarios.length ? `${shown} of ${scenarios.length} shown` : "";
}

function setUpThemes() {
  const prefersDark = matchMedia("(prefers-color-scheme: dark)");
  const redraw = () => timelines.forEach((timeline) => timeline.build());
  prefersDark.addEventListener("change", redraw);
  document.getElementById("theme").addEventListener("click", () => {
    const { dataset } = document.documentElement;
    dataset.theme = (dataset.theme ? dataset.theme === "dark" : prefersDark.matches) ? "light" : "dark";
    redraw();
  });
}

// The clipboard is closed to pages on plain HTTP, as many CI servers serve them; selecting still helps.
async function copyCommand(copy) {
  getSelection().selectAllChildren(copy.previousElementSibling);
  try {
    await navigator.clipboard.writeText(copy.previousElementSibling.textContent);
    copy.textContent = "Copied";
  } catch {
    copy.textContent = "Selected";
  }
  setTimeout(() => (copy.textContent = "Copy"), 1500);
}

addEventListener("DOMContentLoaded", () => {
  const scenarios = [...document.querySelectorAll(".scenario")];
  const form = document.getElementById("filters");
  form.addEventListener("input", () => applyFilters(form, scenarios));
  form.addEventListener("submit", (event) => event.preventDefault());

  const reveal = (hash) => {
    const scenario = scenarios.find(({ id }) => `#${id}` === hash);
    if (!scenario) return;
    if (scenario.hidden) {
      form.reset();
      applyFilters(form, scenarios);
    }
    scenario.open = true;
    drawScenario(scenario);
    scenario.scrollIntoView();
  };
  addEventListener("hashchange", () => reveal(location.hash));
  document.addEventListener("click", ({ target }) => {
    if (target.matches(".copy")) copyCommand(target);
    if (target.matches("a")) reveal(target.hash);
  });

  for (const scenario of scenarios) {
    scenario.addEventListener("toggle", () => drawScenario(scenario));
    drawScenario(scenario);
  }
  setUpThemes();
  reveal(location.hash);
});
