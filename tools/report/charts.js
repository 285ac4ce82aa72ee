// The page's building blocks. Text reaches the page only through textContent and Chart.js's
// canvas, so no name or path is ever read as markup.
'use strict';

Chart.defaults.animation = false;
Chart.defaults.maintainAspectRatio = false;
Chart.defaults.parsing = false;
Chart.defaults.elements.point.radius = 0;
Chart.defaults.elements.line.borderWidth = 1.3;
Chart.defaults.interaction.mode = 'nearest';
Chart.defaults.interaction.intersect = false;
Object.assign(Chart.defaults.plugins.legend.labels, {boxWidth: 18, boxHeight: 0});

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

// Datasets without points are left out, and so is a chart without any. The legend names each
// label once, and a click on it hides all datasets with that label.
function addChart(section, title, datasets, {x, y = {}, className = '', plugins = {}}) {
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
  return new Chart(addElement(addElement(section, 'figure', '', className), 'canvas'), {
    type: 'line',
    data: {datasets},
    options: {
      scales: {x: {type: 'linear', ...x}, y},
      plugins: {title: {display: true, text: title, padding: 2}, legend, ...plugins},
    },
  });
}

function addTimeChart(section, title, datasets, y = {}) {
  return addChart(section, title, datasets, {
    x: TIME_AXIS,
    y,
    plugins: {decimation: {enabled: true, algorithm: 'min-max'}},
  });
}

// A metre is as long on one axis as on the other.
function addMap(section, title, datasets) {
  const chart = addChart(section, title, datasets, {className: 'tall'});
  if (!chart) return;
  const {x, y} = chart.scales;
  const metresPerPixel = Math.max((x.max - x.min) / x.width, (y.max - y.min) / y.height);
  for (const [axis, pixels] of [[x, x.width], [y, y.height]]) {
    const centre = (axis.min + axis.max) / 2;
    const options = chart.options.scales[axis.id];
    options.min = centre - metresPerPixel * pixels / 2;
    options.max = centre + metresPerPixel * pixels / 2;
    options.ticks.includeBounds = false;
  }
  chart.update();
}
