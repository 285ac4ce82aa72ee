// Paths and points in 3D, in parallel projection. Dragging turns them, and Ctrl with the wheel zooms.
'use strict';

// Each layer has a colour and rows of [stamp, x, y, z]. One with a label is a path.
function addScene(section, layers) {
  const paths = layers.filter(layer => layer.label && layer.rows.length > 0);
  if (paths.length === 0) return;
  const rows = paths.flatMap(path => path.rows);
  const [low, high] = [Math.min, Math.max].map(
      pick => [1, 2, 3].map(i => rows.reduce((far, row) => pick(far, row[i]), rows[0][i])));
  const centre = low.map((value, i) => (value + high[i]) / 2);
  const size = Math.max(0.01, Math.hypot(...high.map((value, i) => value - low[i])));
  const view = {yaw: 0.5, pitch: 0.5, zoom: 1};
  const canvas = addFigure(section, 'Trajectories in 3D', 'wide', draw);

  function draw(ratio = devicePixelRatio) {
    const {clientWidth: width, clientHeight: height} = canvas;
    Object.assign(canvas, {width: ratio * width, height: ratio * height});
    const context = canvas.getContext('2d');
    context.scale(ratio, ratio);
    const pixelsPerMetre = view.zoom * Math.min(width, 1.3 * height) / size;
    const [cos, sin] = [Math.cos(view.yaw), Math.sin(view.yaw)];
    const project = row => {
      const [x, y, z] = centre.map((middle, i) => pixelsPerMetre * (row[i + 1] - middle));
      const up = (x * sin + y * cos) * Math.sin(view.pitch) + z * Math.cos(view.pitch);
      return [width / 2 + x * cos - y * sin, height / 2 - up];
    };
    const stroke = (colour, path) => {
      context.strokeStyle = colour;
      context.beginPath();
      for (const row of path) context.lineTo(...project(row));
      context.stroke();
    };
    const step = 10 ** Math.round(Math.log10(size / 10));
    const reach = Math.ceil(size / 2 / step);
    const onFloor = (i, j) => [0, centre[0] + i * step, centre[1] + j * step, low[2]];
    for (let i = -reach; i <= reach; ++i) {
      stroke('#e8e8e8', [onFloor(i, -reach), onFloor(i, reach)]);
      stroke('#e8e8e8', [onFloor(-reach, i), onFloor(reach, i)]);
    }
    for (const {colour, rows: points} of layers.filter(layer => !layer.label)) {
      context.fillStyle = `${colour}55`;
      for (const point of points) context.fillRect(...project(point), 1.5, 1.5);
    }
    context.font = '12px sans-serif';
    context.lineWidth = 1.3;
    [...paths, {label: `squares of ${step} m`, colour: '#666', rows: []}].forEach((path, i) => {
      stroke(path.colour, path.rows);
      context.fillStyle = path.colour;
      context.fillText(path.label, 4, 16 * (i + 1));
    });
  }

  canvas.onpointermove = event => {
    if (!event.buttons) return;
    view.yaw += event.movementX / 150;
    view.pitch = Math.max(-Math.PI / 2, Math.min(Math.PI / 2, view.pitch + event.movementY / 150));
    draw();
  };
  canvas.onwheel = event => {
    if (!event.ctrlKey) return;
    event.preventDefault();
    view.zoom *= Math.exp(-event.deltaY / 500);
    draw();
  };
  new ResizeObserver(() => draw()).observe(canvas);
}
