// Draws each figure's JSON in the page's colours, and again when those change or on paper.
const PAGE_HEIGHT = 1275; // of A4 within its margins, in pixels before the style sheet's zoom
const TALLEST_CHART = PAGE_HEIGHT - 120;
const CONFIG = {
  displaylogo: false,
  showSendToCloud: false,
  toImageButtonOptions: { format: "svg" },
  modeBarButtonsToRemove: ["select2d", "lasso2d", "autoScale2d", "zoomIn2d", "zoomOut2d"],
};

function template() {
  const style = getComputedStyle(document.body);
  const colour = (name) => style.getPropertyValue(`--${name}`).trim();
  const axis = {
    gridcolor: colour("line"),
    zerolinecolor: colour("line"),
    ticks: "",
    ticklabelstandoff: 4,
    title: { standoff: 12 },
  };
  return {
    layout: {
      font: { family: style.fontFamily, size: 12, color: colour("text") },
      xaxis: { ...axis, showgrid: false },
      yaxis: axis,
      hoverlabel: { bgcolor: colour("panel"), font: { color: colour("text") } },
      modebar: { bgcolor: "transparent", color: colour("faint"), activecolor: colour("text") },
    },
  };
}

const all = (selector) => document.querySelectorAll(selector);
// On paper, shrinks what is larger than its room.
const fit = (element, room) => element.style.setProperty("--fit", Math.min(1, room));

async function draw(chart, isPhone) {
  const { data, layout } = JSON.parse(chart.parentElement.nextElementSibling.textContent);
  // On a phone the toolbar would cover the chart, and dragging would stop the page's scrolling.
  const config = isPhone ? { displayModeBar: false } : CONFIG;
  const own = { template: template(), ...(isPhone && { dragmode: false }) };
  const plot = () => Plotly.react(chart, data, { ...layout, ...own, width: chart.clientWidth }, config);
  chart.classList.remove("crowded");
  fit(chart, TALLEST_CHART / layout.height);
  await plot();
  if (isPhone && isCrowded(chart)) {
    chart.classList.add("crowded");
    plot();
  }
}

// Whether labels overprint, or run off the side.
function isCrowded(chart) {
  const { left, right } = chart.getBoundingClientRect();
  const boxes = [...chart.querySelectorAll("svg text")]
    .map((text) => text.getBoundingClientRect())
    .filter((box) => box.width > 2);
  const overlap = (a, b) =>
    Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1 &&
    Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 6;
  return boxes.some(
    (a, at) => a.left < left - 2 || a.right > right + 2 || boxes.slice(at + 1).some((b) => overlap(a, b)),
  );
}

function drawAll() {
  const isPhone = document.body.clientWidth < 760;
  for (const chart of all(".chart")) draw(chart, isPhone);
}

function layOut(onPaper) {
  document.documentElement.classList.toggle("paper", onPaper);
  drawAll();
  for (const table of all("table")) fit(table, table.parentElement.clientWidth / table.offsetWidth);
  const cover = document.querySelector(".cover");
  fit(cover, PAGE_HEIGHT / cover.offsetHeight);
}

drawAll();
let drawnWidth = document.body.clientWidth;
addEventListener("resize", () => {
  if (drawnWidth !== document.body.clientWidth) drawAll();
  drawnWidth = document.body.clientWidth;
});
addEventListener("beforeprint", () => layOut(true));
addEventListener("afterprint", () => layOut(false));
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", drawAll);
