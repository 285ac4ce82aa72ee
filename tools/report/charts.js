// The page's building blocks. Text reaches the page only through textContent and Chart.js's
// canvas, so no name or path is ever read as markup.
'use strict';

Chart.defaults.animation = false;
Chart.defaults.maintainAspectRatio = false;
Chart.defaults.backgroundColor = 'transparent';
Chart.defaults.elements.point.radius = 0;
Chart.defaults.elements.line.borderWidth = 1.3;
Chart.defaults.interaction.mode = 'nearest';
Chart.defaults.interaction.intersect = false;
Object.assign(Chart.defaults.plugins.legend.labels, {boxWidth: 18, boxHeight: 7});

// All charts over time share it.
const TIME_AXIS = {
  min: 0,
  ticks: {callback: seconds => `${seconds} s`, maxTicksLimit: 8, maxRotation: 0},
};

function addElement(parent, tag, text = '', className = '') {
  const element = parent.appendChild(document.createElement(tag));
  element.textContent = text;
  if (className) element.className = className;
  return element;
}

function addHeading(title, explanation) {
  addElement(document.body, 'h2', title);
  addElement(document.body, 'p', explanation);
}

// Returns the rows below the headings.
function addTable(headings, rows) {
  const table = addElement(document.body, 'table');
  const addRow = (tag, cells) => {
    const row = addElement(table, 'tr');
    for (const cell of cells) addElement(row, tag, cell ?? '–');
    return row;
  };
  addRow('th', headings);
  return rows.map(cells => addRow('td', cells));
}

// Returns the grid that the section's charts go in.
function addSection(title, explanation) {
  addHeading(title, explanation);
  return addElement(document.body, 'div', '', 'charts');
}

// Returns the figure's canvas. Its link saves it as a PNG fit for print: `drawAt(ratio)` must redraw
// it with that many pixels for each of the page's, or as usual without a ratio.
function addFigure(section, title, className, drawAt) {
  const figure = addElement(section, 'figure', '', className);
  const canvas = addElement(figure, 'canvas');
  const link = addElement(figure, 'a', 'save');
  link.download = `${title.replace(/[^\w]+/g, ' ').trim()}.png`;
  link.onclick = () => {
    drawAt(4);
    const copy = Object.assign(document.createElement('canvas'), {width: canvas.width, height: canvas.height});
    const context = Object.assign(copy.getContext('2d'), {fillStyle: '#fff'});
    context.fillRect(0, 0, copy.width, copy.height);
    context.drawImage(canvas, 0, 0);
    link.href = copy.toDataURL();
    drawAt();
  };
  return canvas;
}

// Datasets without points are left out, and so is a chart without any. The legend names each
// label once, and a click on it hides all datasets with that label.
function addChart(section, title, datasets, {x, y = {}, className = '', plugins = {}, ...options}) {
  datasets = datasets.filter(dataset => dataset.data.length > 0);
  if (datasets.length === 0) return null;
  const legend = {
    labels: {
      filter: item => item.text && datasets.findIndex(d => d.label === item.text) === item.datasetIndex,
    },
    onClick: (event, item, {chart}) => {
      datasets.forEach((d, i) => d.label === item.text && chart.setDatasetVisibility(i, item.hidden));
      chart.update();
    },
  };
  const canvas = addFigure(section, title, className, ratio => {
    chart.options.devicePixelRatio = ratio ?? devicePixelRatio;
    chart.resize();
  });
  const chart = new Chart(canvas, {
    type: 'line',
    data: {datasets},
    options: {
      ...options,
      scales: {x: {type: 'linear', ...x}, y},
      plugins: {title: {display: true, text: title, padding: 2}, legend, ...plugins},
    },
  });
  return chart;
}

function addTimeChart(section, title, datasets, y = {}) {
  return addChart(section, title, datasets, {
    x: TIME_AXIS,
    y,
    parsing: false,  // the points are sorted, which decimation needs to know
    plugins: {decimation: {enabled: true, algorithm: 'min-max'}},
  });
}

// Shows all points, with a metre as long on one axis as on the other.
function equalizeAxes(chart) {
  const points = chart.data.datasets.flatMap(dataset => dataset.data);
  const axes = ['x', 'y'].map(id => ({
    options: chart.options.scales[id],
    pixels: id === 'x' ? chart.chartArea.width : chart.chartArea.height,
    low: points.reduce((low, point) => Math.min(low, point[id]), Infinity),
    high: points.reduce((high, point) => Math.max(high, point[id]), -Infinity),
  }));
  const metresPerPixel = Math.max(1e-5, ...axes.map(a => 1.05 * (a.high - a.low) / a.pixels));
  for (const {options, pixels, low, high} of axes) {
    options.min = (low + high - metresPerPixel * pixels) / 2;
    options.max = (low + high + metresPerPixel * pixels) / 2;
  }
  chart.update();
}

function addMap(section, title, datasets) {
  addChart(section, title, datasets, {
    className: 'tall',
    x: {ticks: {includeBounds: false, maxRotation: 0}},
    y: {ticks: {includeBounds: false}},
    onResize: chart => queueMicrotask(() => equalizeAxes(chart)),  // once it is laid out
  });
}
