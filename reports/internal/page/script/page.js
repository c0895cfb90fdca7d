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
    const { dataset } = scenario;
    const texts = () => [dataset.tags, dataset.places, ...[...scenario.querySelectorAll(".name, .sentence"), scenario.parentNode.querySelector("h2")].map((node) => node.textContent)];
    scenario.hidden = !((!verdict || dataset.verdict === verdict) && (!tag || dataset.tags.split(" ").includes(tag)) &&
      (!wanted || texts().some((text) => text.toLowerCase().includes(wanted))));
  }
  for (const feature of document.querySelectorAll(".feature")) feature.hidden = !feature.querySelector(".scenario:not([hidden])");
  for (const card of document.querySelectorAll(".failure")) {
    card.hidden = [...card.querySelectorAll("a")].every((link) => document.getElementById(anchorOf(link)).hidden);
  }
  const shown = scenarios.filter((scenario) => !scenario.hidden).length;
  document.getElementById("shown").textContent = shown < scenarios.length ? `${shown} of ${scenarios.length} shown` : "";
}

function setTheme(theme) {
  const { dataset } = document.documentElement;
  if ((dataset.theme ?? "") === theme) return;
  dataset.theme = theme;
  redrawTimelines();
}

function redrawTimelines() {
  timelines.forEach((timeline) => timeline.build());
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
  const noFilter = { verdict: "", tag: "", words: "" };
  for (const notice of document.querySelectorAll(".needs-scripts")) notice.remove();
  document.documentElement.classList.add("scripted");

  // show makes the page what its address says. An entry of the history that was left keeps its scroll position.
  const show = () => {
    const state = readAddress();
    form.reset();
    for (const name of Object.keys(noFilter)) {
      if (name === "words" || form.querySelector(`[value="${CSS.escape(state[name])}"]`)) form.elements[name].value = state[name];
    }
    applyFilters(form, scenarios);
    setTheme(state.theme);
    const target = document.getElementById(state.anchor);
    if (target?.matches(".scenario")) {
      if (target.hidden) return go(noFilter, "replaceState");
      target.open = true;
      drawScenario(target);
    }
    if (history.state) scrollTo(0, history.state.top);
    else target?.scrollIntoView();
  };
  const go = (changes, how) => {
    history[how](null, "", addressWith(changes));
    show();
  };
  const remember = (changes) => history.replaceState(history.state, "", addressWith(changes));

  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("input", () => {
    applyFilters(form, scenarios);
    remember({ ...Object.fromEntries(new FormData(form)), anchor: "" });
  });
  history.scrollRestoration = "manual";
  addEventListener("popstate", show);
  document.addEventListener("click", (event) => {
    const { target } = event, link = target.closest("a[href^='#']"), row = target.closest(".scenario > summary")?.parentNode;
    if (target.matches(".copy")) copyCommand(target);
    if (link && !event.ctrlKey && !event.metaKey && !event.shiftKey) {
      event.preventDefault();
      history.replaceState({ top: scrollY }, "");
      go({ anchor: anchorOf(link) }, "pushState");
    } else if (row && !link) {
      // The click comes before the toggle.
      remember({ anchor: row.open ? "" : row.id });
    }
  });

  const prefersDark = matchMedia("(prefers-color-scheme: dark)");
  prefersDark.addEventListener("change", redrawTimelines);
  document.getElementById("theme").addEventListener("click", () => {
    const { theme } = readAddress();
    remember({ theme: (theme ? theme === "dark" : prefersDark.matches) ? "light" : "dark" });
    setTheme(readAddress().theme);
  });

  for (const scenario of scenarios) {
    scenario.addEventListener("toggle", () => drawScenario(scenario));
    drawScenario(scenario);
  }
  show();
});
