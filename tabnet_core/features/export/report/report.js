// Draws each figure's JSON in the page's colours, and again when those change.
const CONFIG = {
  responsive: true,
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

function drawAll() {
  for (const chart of document.querySelectorAll(".chart")) {
    const { data, layout } = JSON.parse(chart.nextElementSibling.textContent);
    Plotly.react(chart, data, { ...layout, template: template() }, CONFIG);
  }
}

drawAll();
matchMedia("screen and (prefers-color-scheme: dark)").addEventListener("change", drawAll);
