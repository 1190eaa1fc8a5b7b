// A plotly figure in the page's own colours. Plotly's script comes from our server, when first needed.

import { h } from "./dom.js";

let loading;

function plotly() {
  loading ??= new Promise((resolve, reject) => {
    const src = new URL("../plotly.js", import.meta.url).href;
    document.head.append(h("script", { src, onload: () => resolve(window.Plotly), onerror: reject }));
  });
  return loading;
}

export function chart({ data, layout }) {
  const element = h(".chart");
  const axis = (given) => ({ ...given, gridcolor: "#88888833", zeroline: false, fixedrange: true, automargin: true });
  const themed = {
    ...layout,
    xaxis: axis(layout.xaxis),
    yaxis: axis(layout.yaxis),
    font: { family: "system-ui, sans-serif", size: 12 },
    paper_bgcolor: "transparent",
    plot_bgcolor: "transparent",
    margin: { l: 10, r: 10, t: 30, b: 10 },
    showlegend: true,
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom", bgcolor: "transparent" },
  };
  const draw = async ([{ contentRect }]) => {
    const { width, height } = contentRect;
    if (width) (await plotly()).react(element, data, { ...themed, width, height }, { displayModeBar: false });
  };
  new ResizeObserver(draw).observe(element);
  return element;
}
