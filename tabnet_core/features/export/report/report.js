// Draws each figure's JSON in the page's colours, and again when those change or on paper.
const PAGE_HEIGHT = 1275; // of A4 within its margins, in pixels before the style sheet's zoom
const TALLEST_CHART = PAGE_HEIGHT - 120;
const CONFIG = {
  displaylogo: false,
  showSendToCloud: false,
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

function draw(chart) {
  const { data, layout } = JSON.parse(chart.parentElement.nextElementSibling.textContent);
  // Panels side by side need their width: on a phone they scroll within their frame.
  const startsRight = ([name, axis]) => name.startsWith("xaxis") && axis.domain?.[0] > 0.1;
  chart.classList.toggle("panels", Object.entries(layout).some(startsRight));
  fit(chart, TALLEST_CHART / layout.height);
  const sized = { ...layout, width: chart.clientWidth, template: template() };
  // On a phone the toolbar would cover the chart, and dragging would stop the page's scrolling.
  const isPhone = innerWidth < 640;
  if (isPhone) sized.dragmode = false;
  Plotly.react(chart, data, sized, isPhone ? { displayModeBar: false } : CONFIG);
}

function drawAll() {
  all(".chart").forEach(draw);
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
