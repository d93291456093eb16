"use strict";
// The pages work without this script. It adds the theme, the charts, local times, keys and the state of live updates.

const root = document.documentElement;
if (localStorage.theme) root.dataset.theme = localStorage.theme;

let paused = "paused" in sessionStorage;
let focused = null;
let scrolled = [];
let charts = [];

function showLink(state) {
  const button = document.getElementById("pause");
  if (button && button.dataset.link !== state) {
    button.dataset.link = state;
    button.lastElementChild.textContent = state;
  }
}

function showFreshness() {
  showLink(paused ? "Paused" : document.getElementById("stale") ? "Stale" : "Live");
}

function isDark() {
  return root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
}

function labelTheme() {
  const button = document.getElementById("theme");
  if (button) button.textContent = isDark() ? "Light" : "Dark";
}

function localiseTimes() {
  for (const time of document.querySelectorAll("time")) {
    time.textContent = new Date(time.dateTime).toLocaleString([], {dateStyle: "medium", timeStyle: "medium"});
  }
  // The scheduler's sentences give times in UTC.
  const local = text => text.replace(/\b\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ/g,
    time => new Date(time).toLocaleString([], {dateStyle: "medium", timeStyle: "medium"}));
  for (const part of document.querySelectorAll(".reason, .lead, .note, #why :is(p, td, div, li)")) {
    if (part.title) part.title = local(part.title);
    for (const text of part.childNodes) {
      if (text.nodeType === Node.TEXT_NODE && text.data !== local(text.data)) text.data = local(text.data);
    }
  }
}

function chart(target, labels, colours, axis, range, value) {
  const ink = isDark() ? "#98a2b5" : "#5b6577";
  const grid = {stroke: isDark() ? "#2a303c" : "#e9ebf0", width: 1};
  const common = {stroke: ink, grid, ticks: {show: false}, font: "12px Inter, system-ui, sans-serif"};
  const clock = seconds => new Date(seconds * 1000).toLocaleTimeString([], {timeStyle: "medium", hour12: false});
  const series = labels.map((label, index) => ({
    label, stroke: colours[index], width: 2, points: {show: false},
    // Away from the pointer, the legend shows the latest value.
    value: (plot, number, column) => value(number ?? plot.data[column]?.at(-1) ?? 0),
  }));
  return new uPlot({
    width: target.clientWidth, height: 190, cursor: {drag: {x: false}, y: false},
    legend: {markers: {width: 0, fill: (plot, column) => colours[column - 1]}},
    scales: {y: {range}},
    axes: [
      {...common, size: 28, space: 90, values: (plot, times, at, space, step) =>
        times.map(time => clock(time).slice(0, step < 60 ? undefined : -3))},
      {...common, size: 56, incrs: [1, 2, 5, 10, 25, 50].concat(...[2, 3, 4, 5, 6].map(power => [1, 2, 5].map(step => step * 10 ** power))),
        values: (plot, numbers) => numbers.map(axis)},
    ],
    series: [{label: "At", value: (plot, time) => (time ?? plot.data[0]?.at(-1)) ? clock(time ?? plot.data[0].at(-1)) : ""}, ...series],
  }, [[], ...labels.map(() => [])], target);
}

async function drawCharts(anew) {
  const history = document.getElementById("history");
  if (!history) return;
  const answer = await fetch("/samples?range=" + history.dataset.range).catch(() => null);
  if (!answer?.ok) return;
  const samples = await answer.json();
  const resources = history.dataset.series?.split("\n").map(line => line.split("\t")) ?? [];
  if (anew || charts.length === 0) {
    charts.forEach(old => old.destroy());
    const percent = number => Math.round(number) + "%";
    const count = number => number.toLocaleString("en");
    charts = [
      chart(document.getElementById("utilisation"), resources.map(([, title]) => title),
        ["#3f7fe3", "#1fa987", "#a468e0", "#8892a6"], percent, [0, 100], percent),
      chart(document.getElementById("counts"), ["Running", "Waiting for a node"], ["#3f7fe3", "#e8931a"], count,
        (plot, least, most) => [0, Math.max(4, most * 1.1)], count),
    ];
  }
  const times = samples.map(sample => Date.parse(sample.time) / 1000);
  const share = (sample, name) => {
    const usage = sample.resources.find(known => known.resource === name);
    return usage?.capacity ? 100 * usage.used / usage.capacity : 0;
  };
  charts[0].setData([times, ...resources.map(([name]) => samples.map(sample => share(sample, name)))]);
  charts[1].setData([times, samples.map(sample => sample.running), samples.map(sample => sample.waiting)]);
}

/** A map is one stop for Tab, and the arrow keys move within it. */
function moveInMap(event) {
  const cells = [...event.target.parentElement.children];
  const columns = getComputedStyle(event.target.parentElement).gridTemplateColumns.split(" ").length;
  const from = cells.indexOf(event.target);
  const to = {ArrowLeft: from - 1, ArrowRight: from + 1, ArrowUp: from - columns, ArrowDown: from + columns,
    Home: 0, End: cells.length - 1}[event.key];
  if (to !== undefined) {
    event.preventDefault();
    cells[to]?.focus();
  }
}

function describeCell(event) {
  if (!event.target.matches?.(".map a")) return;
  document.getElementById("pointed").textContent = event.target.title;
  if (event.type === "focusin") {
    event.target.parentElement.querySelector("[tabindex='0']").tabIndex = -1;
    event.target.tabIndex = 0;
  }
}

document.addEventListener("DOMContentLoaded", () => {
  showFreshness();
  labelTheme();
  localiseTimes();
  drawCharts(true);
});
addEventListener("resize", () => drawCharts(true));
document.addEventListener("mouseover", describeCell);
document.addEventListener("focusin", describeCell);

document.addEventListener("click", event => {
  const button = event.target.closest("button");
  if (button?.id === "theme") {
    localStorage.theme = root.dataset.theme = isDark() ? "light" : "dark";
    labelTheme();
    drawCharts(true);
  } else if (button?.id === "pause") {
    paused = !paused;
    if (paused) sessionStorage.paused = ""; else delete sessionStorage.paused;
    showFreshness();
  } else if (button?.dataset.confirm && !confirm(button.dataset.confirm)) {
    event.preventDefault();
  }
});

document.addEventListener("keydown", event => {
  const search = document.getElementById("search");
  if (event.key === "/" && search && event.target !== search) {
    event.preventDefault();
    search.focus();
  } else if (event.target.matches(".map a")) {
    moveInMap(event);
  }
});

// A page stands still while it is hidden or paused, and while text in it is selected.
document.addEventListener("htmx:beforeRequest", event => {
  const part = event.detail.elt;
  const polls = "live" in part.dataset && "asked" in part.dataset || part.id === "live";
  part.dataset.asked = "";
  if (polls && (paused || document.hidden || part.contains(getSelection().anchorNode) && !getSelection().isCollapsed)) {
    event.preventDefault();
  }
});

document.addEventListener("htmx:afterRequest", event => {
  if (event.detail.successful) {
    showFreshness();
  } else if (!paused && (event.detail.failed || event.detail.error)) {
    showLink(event.detail.xhr?.status ? "Stale" : "Offline");
  }
});
document.addEventListener("htmx:sendError", () => showLink("Offline"));

/** Rows come and go, so a link is known by its address and by that of its row's first link. */
function placeOf(link) {
  return link.getAttribute("href") + " " + link.closest("tr")?.querySelector("a").getAttribute("href");
}

document.addEventListener("htmx:beforeSwap", event => {
  // What the page showed has gone, and the answer says so.
  if (event.detail.xhr.status === 404 && event.detail.target.id === "live") {
    event.detail.shouldSwap = true;
    event.detail.isError = false;
  }
  const active = document.activeElement;
  focused = event.detail.target.contains(active) && active.matches("a") ? placeOf(active) : null;
  scrolled = [...document.querySelectorAll(".scroll")].map(box => box.scrollLeft);
});

document.addEventListener("htmx:afterSwap", () => {
  if (focused && document.activeElement === document.body) {
    [...document.querySelectorAll("main a")].find(link => placeOf(link) === focused)?.focus({preventScroll: true});
  }
  document.querySelectorAll(".scroll").forEach((box, index) => box.scrollLeft = scrolled[index] ?? 0);
  localiseTimes();
  drawCharts(false);
});
