// What the report shows. run_data.h describes the data, and docs/formats.md the tables' columns.
'use strict';

const COLOURS = ['#0072b2', '#d55e00', '#009e73', '#cc79a7', '#e69f00', '#56b4e9', '#7b3294'];
const DASHES = [[], [6, 3], [2, 2], [8, 3, 2, 3]];
const AXES = ['x', 'y', 'z'];
const CAMERAS = ['cam0', 'cam1'];
const DEGREES = 180 / Math.PI;
const HEALTH = ['recovering', 'imu_only', 'initializing', 'at_rest', 'tracking'];
const STAGES = ['tracking', 'solving', 'marginalizing'];
const LOG_SCALE = {
  type: 'logarithmic',
  ticks: {maxTicksLimit: 6, callback: value => Number(value.toPrecision(2)).toExponential()},
};

// marvio's tables hold no quotes. Units are cut from the headings, and an empty field is NaN.
function parseTable(text) {
  const [headings, ...rows] = text.trimEnd().split('\n').map(line => line.split(','));
  const keys = headings.map(heading => heading.replace('#', '').split(' ')[0]);
  const parse = field => /^[a-z]/.test(field) ? field : parseFloat(field);
  return rows.map(row => Object.fromEntries(row.map((field, i) => [keys[i], parse(field)])));
}

const {defaults, runs, others, sweeps} = JSON.parse(document.getElementById('data').textContent);
runs.forEach((run, index) => {
  for (const table of ['frames', 'states', 'priors', 'loops']) {
    run[table] = parseTable(run[`${table}.csv`] ?? '');
  }
  run.colour = COLOURS[index % COLOURS.length];
  run.start = run.frames[0]?.image_stamp;
  run.priors = run.priors.filter(row => row.branch === 'margin_old');  // the others add nothing
});
// Another system's trajectory has the clock and the ground truth of the run that it goes with.
others.forEach((other, index) => Object.assign(other, {
  colour: COLOURS[(runs.length + index) % COLOURS.length],
  start: runs[other.run].start,
  truth: runs[other.run].truth,
}));
const trajectories = [...runs.map(run => ({...run, name: run.folder, error: run.summary.error})), ...others];
const seconds = run => 1e-9 * (run.frames.at(-1)?.image_stamp - run.start) || 0;
TIME_AXIS.max = Math.ceil(Math.max(0, ...runs.map(seconds)));

// value(row, run) over time, from the rows of one of a run's tables for which it is a number.
function series(run, table, value) {
  const stampOf = row => row.image_stamp ?? row.stamp ?? row.timestamp ?? row[0];
  return run[table]
      .map(row => ({x: 1e-9 * (stampOf(row) - run.start), y: value(row, run)}))
      .filter(point => Number.isFinite(point.y))
      .sort((a, b) => a.x - b.x);
}

// A line for each run and each of `values`, by name. Colours tell the runs apart and dashes the
// values; with one run, colours tell the values apart.
function lines(table, values, style = {}) {
  return runs.flatMap(run => Object.entries(values).map(([label, value], index) => ({
    label,
    data: series(run, table, value),
    borderColor: runs.length > 1 ? run.colour : COLOURS[index],
    borderDash: runs.length > 1 ? DASHES[index % DASHES.length] : [],
    ...style,
  })));
}

const largest = points => points.reduce((most, {y}) => Math.max(most, Math.abs(y)), 0);

function columns(names, columnOf = name => name) {
  return Object.fromEntries(names.map(name => [name, row => row[columnOf(name)]]));
}

function describeRestarts({counts, restarts = {}}) {
  const reasons = Object.entries(restarts).filter(([, count]) => count > 0).map(pair => pair.join(': '));
  return reasons.length > 0 ? `${counts.restarts} (${reasons.join(', ')})` : counts.restarts;
}

function showSummaries() {
  const rows = addTable(
      ['Run', 'Sequence', 'Status', 'Cameras', 'Poses', 'Restarts', 'ATE [m]', 'RPE [m]',
       'Frame [ms]', '99% [ms]'],
      runs.map(({folder, summary: s}) => [
        folder, s.name, s.message || s.status, s.cameras, `${s.counts.poses} of ${s.counts.frames}`,
        describeRestarts(s), s.error?.ate_m.toFixed(4), s.error?.rpe_m.toFixed(4),
        s.timings.frame_ms.mean.toFixed(2), s.timings.frame_ms.p99.toFixed(2),
      ]));
  rows.forEach((row, i) => row.firstChild.style.color = runs[i].colour);
}

function showSweep({folder, table: [headings, ...rows]}) {
  addHeading(`Sweep ${folder}`, 'The mean and the standard deviation over the starts. A star marks a lead ' +
      'beyond that scatter. The runs below are those of the first sequence.');
  addTable(headings, rows);
}

function showAccuracy() {
  const judged = trajectories.filter(each => each.error);
  if (judged.length === 0) return;
  addHeading('Accuracy', 'Each is judged on the poses that it has, where there is a ground truth.');
  const rows = addTable(
      ['Trajectory', 'Poses', 'ATE [m]', 'With only position and yaw aligned [m]', 'Rotation [°]', 'Scale [%]'],
      judged.map(({name, error: e}) => [
        name, e.pairs, e.ate_m.toFixed(4), e.ate_yaw_m?.toFixed(4), e.rotation_deg?.toFixed(3),
        e.scale_percent?.toFixed(2),
      ]));
  rows.forEach((row, i) => row.firstChild.style.color = judged[i].colour);
  const section = addElement(document.body, 'div', '', 'charts');
  addTimeChart(section, 'Position error after alignment [m]', judged.map(
      each => ({data: series(each, 'path', alignedError), borderColor: each.colour})), {min: 0});
  addChart(section, 'Relative error by distance [%]', judged.map(each => ({
    data: (each.error.by_distance ?? []).map(({distance_m: x, rpe_m}) => ({x, y: 100 * rpe_m / x})),
    borderColor: each.colour,
    pointRadius: 3,
  })), {x: {type: 'logarithmic', ticks: {maxRotation: 0, callback: metres => /^[125]0*$/.test(metres) ? `${metres} m` : null}}, y: {min: 0}});
}

function showScene() {
  addScene(addSection('In 3D', 'Drag to turn, and zoom with Ctrl and the wheel. Points need output.landmarks=true.'), [
    ...runs.map(run => ({colour: run.colour, rows: run.points})),
    {label: 'ground truth', colour: '#888888', rows: runs.find(run => run.truth.length > 0)?.truth ?? []},
    ...trajectories.map(each => ({label: each.name, colour: each.colour, rows: each.path})),
  ]);
}

function showConfigs() {
  const configs = [defaults, ...runs.map(run => run.config)];
  const compared = runs.length > 1 ? configs.slice(1) : configs;
  const keys = [...new Set(configs.flatMap(Object.keys))].filter(
      key => compared.some(config => config[key] !== compared[0][key]));
  const from = runs.length > 1 ? 'between the runs' : 'from the defaults';
  addHeading('Config', keys.length > 0 ? `Options that differ ${from}.` : `No option differs ${from}.`);
  if (keys.length === 0) return;
  addTable(['Option', 'Default', ...runs.map(run => run.folder)],
           keys.map(key => [key, ...configs.map(config => config[key])]));
}

function showTrajectory() {
  const section = addSection('Trajectory', 'Rigidly aligned to the ground truth, where there is any.');
  const paths = points => [
    ...trajectories.map(each => ({data: points(each, 'path'), borderColor: each.colour})),
    ...runs.map(run => ({data: points(run, 'truth'), borderColor: '#888', borderDash: DASHES[1], label: 'ground truth'})),
  ];
  addMap(section, 'From above [m]', paths((run, table) => run[table].map(([, x, y]) => ({x, y}))));
  addTimeChart(section, 'Height [m]', paths((run, table) => series(run, table, row => row[3])));
  addTimeChart(section, 'Speed [m/s]', lines('states', {
    '': row => Math.hypot(row.v_RS_R_x, row.v_RS_R_y, row.v_RS_R_z),
  }));
  for (const [title, letter] of [['Gyroscope bias [rad/s]', 'w'], ['Accelerometer bias [m/s²]', 'a']]) {
    addTimeChart(section, title, lines('states', columns(AXES, axis => `b_${letter}_RS_S_${axis}`)));
  }
}

// The row of a path that is nearest in time. Rows begin with their stamp, and are sorted by it.
function rowAt(path, stamp) {
  let [low, high] = [0, path.length - 1];
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    [low, high] = path[middle][0] < stamp ? [middle, high] : [low, middle];
  }
  return stamp - path[low][0] < path[high][0] - stamp ? path[low] : path[high];
}

function alignedError([stamp, ...position], {truth}) {
  const [trueStamp, ...truePosition] = truth.length > 0 ? rowAt(truth, stamp) : [];
  return Math.abs(stamp - trueStamp) < 1e7 ? Math.hypot(...position.map((x, i) => x - truePosition[i])) : NaN;
}

function showMap(run) {
  const {keyframes, landmarks} = run.summary.map;
  const section = addSection(`Map of ${run.folder}`, `${keyframes} keyframes, ${landmarks} landmarks and ` +
      `${run.loops.length} loops. Each trajectory is aligned to the ground truth, where there is any.`);
  const tables = Object.entries({odometry: 'path', global: 'global', refined: 'refined'});
  const point = ([, x, y]) => ({x, y});
  const ends = loop => loop.loaded ? [loop.image_stamp] : [loop.earlier_image_stamp, loop.image_stamp];
  addMap(section, 'From above [m]', [
    ...run.loops.map(loop => ({
      label: 'loops', borderColor: COLOURS[3], pointRadius: 3,
      data: ends(loop).map(stamp => point(rowAt(run.global, stamp))),
    })),
    ...tables.map(([label, table], i) => ({label, data: run[table].map(point), borderColor: COLOURS[i]})),
    {label: 'ground truth', data: run.truth.map(point), borderColor: '#888', borderDash: DASHES[1]},
  ]);
  addTimeChart(section, 'Position error [m]', tables.map(
      ([label, table], i) => ({label, data: series(run, table, alignedError), borderColor: COLOURS[i]})), {min: 0});
  if (run.loops.length === 0) return;
  const time = stamp => (1e-9 * (stamp - run.start)).toFixed(1);
  addTable(['Loop at [s]', 'Back to [s]', 'Matches', 'Shift [m]', 'Turn [°]'], run.loops.map(loop => [
    time(loop.image_stamp), loop.loaded ? 'the loaded map' : time(loop.earlier_image_stamp),
    loop.matches, loop.shift.toFixed(3), (DEGREES * loop.turn).toFixed(2),
  ]));
}

function showErrors() {
  const section = addSection('Error and its 3-sigma band',
      runs.some(run => run.errors.length > 0) ?
          'Position and yaw are aligned at the first pose only, as the covariance is.' :
          'There is no ground truth, so only the band is shown.');
  const kinds = [['Position', 'm', 'p', 1, 1], ['Orientation', '°', 'r', 4, DEGREES]];
  for (const [name, unit, letter, firstColumn, scale] of kinds) {
    AXES.forEach((axis, i) => {
      const error = run => series(run, 'errors', row => scale * row[firstColumn + i]);
      const band = (run, sigmas, counts = () => true) =>
          series(run, 'frames', row => counts(row) ? sigmas * scale * row[`sigma_${letter}${axis}`] : NaN);
      // The band of provisional poses can be a thousand times as wide, and would flatten the rest.
      const bands = runs.map(run => band(run, 3, row => row.health === 'tracking'));
      const reach = 1.1 * largest([...runs.flatMap(error), ...bands.flat()]);
      const range = bands.some(each => each.length > 0) ? {min: -reach, max: reach, ticks: {includeBounds: false}} : {};
      addTimeChart(section, `${name} ${axis} [${unit}]`, runs.flatMap(run => [
        {data: error(run), borderColor: run.colour},
        ...[3, -3].map(sigmas => (
          {data: band(run, sigmas), borderWidth: 0, backgroundColor: `${run.colour}22`, fill: 'origin'})),
      ]), range);
    });
  }
}

// Lines for the estimated parameters in `names`, each within its 3-sigma band. They are in units
// of 1 / scale, and count from zero or from the value that the run was given.
function estimates(names, scale, {fromGiven = false, prefix = ''} = {}) {
  const shifted = sigmas => Object.fromEntries(names.map(name => [
    names.length > 1 ? name : '',
    (row, run) => {
      const key = prefix + name;
      const start = fromGiven ? run.summary.calibration?.estimates[key]?.given : 0;
      return scale * (row[key] - start + (sigmas && sigmas * row[`sigma_${key}`]));
    },
  ]));
  const [middle, low, high] = [0, -3, 3].map(sigmas => lines('frames', shifted(sigmas)));
  return middle.flatMap((line, i) => [
    line,
    {...low[i], borderWidth: 0},
    {...high[i], borderWidth: 0, backgroundColor: `${line.borderColor}22`, fill: '-1'},
  ]);
}

function showCamera(section, camera) {
  const show = (title, names, scale) => addTimeChart(
      section, `${camera}: ${title}`, estimates(names, scale, {fromGiven: true, prefix: `${camera}_`}));
  show('rotation [°]', ['rx', 'ry', 'rz'], DEGREES);
  show('position [mm]', AXES, 1e3);
  show('focal length [px]', ['fx', 'fy'], 1);
  show('centre [px]', ['cx', 'cy'], 1);
  show('distortion', ['d1', 'd2', 'd3', 'd4'], 1);
}

// Early versions wrote the cameras' poses, but no sigmas.
function showCameraDistances(section) {
  // How far some columns of a camera's pose are from their first values.
  const distances = (parts, scale) => Object.fromEntries(CAMERAS.map(camera => [
    camera,
    (row, run) => scale * Math.hypot(...parts.map(part => `${camera}_${part}`)
                                         .map(key => row[key] - run.frames[0][key])),
  ]));
  // Close unit quaternions differ by half the angle between them.
  addTimeChart(section, 'Camera rotation [°]',
               lines('frames', distances(['qx', 'qy', 'qz', 'qw'], 2 * DEGREES)));
  addTimeChart(section, 'Camera translation [mm]', lines('frames', distances(AXES, 1e3)));
}

function showCalibration() {
  const section = addSection('Calibration', 'Online estimates in their 3-sigma bands. ' +
      'Those of the cameras and the IMU count from the given values.');
  addTimeChart(section, 'Time offset [ms]', estimates(['time_offset'], 1e3));
  addTimeChart(section, 'Clock drift [ppm]', estimates(['clock_drift'], 1e6));
  addTimeChart(section, 'Readout time [ms]', estimates(['readout'], 1e3));
  if (runs.some(run => !run.summary.calibration)) showCameraDistances(section);
  for (const camera of CAMERAS) showCamera(section, camera);
  for (const [sensor, prefix] of [['Gyroscope', 'gyro_'], ['Accelerometer', 'accel_']]) {
    const options = {fromGiven: true, prefix};
    addTimeChart(section, `${sensor}: correction of scale [%]`, estimates(['xx', 'yy', 'zz'], 100, options));
    addTimeChart(section, `${sensor}: correction of alignment [°]`,
                 estimates(['xy', 'xz', 'yx', 'yz', 'zx', 'zy'], DEGREES, options));
  }
  for (const run of runs) {
    const moved = run.summary.calibration?.moved_far ?? [];
    if (moved.length > 0) addElement(document.body, 'p', `${run.folder} learned: ${moved.join(', ')}.`);
  }
}

function showNoise() {
  if (!runs.some(run => run.summary.calibration)) return;
  const section = addSection('Noise', 'The figures with which the estimator weighs its sensors.');
  const show = (title, names, y) =>
      addTimeChart(section, title, lines('frames', columns(names), {stepped: true}), y);
  show('Gyroscope [rad/s/√Hz, rad/s²/√Hz]', ['gyro_noise', 'gyro_walk'], LOG_SCALE);
  show('Accelerometer [m/s²/√Hz, m/s³/√Hz]', ['accel_noise', 'accel_walk'], LOG_SCALE);
  show('Features [px]', ['pixel_noise'], {min: 0});
}

function showTracking() {
  const section = addSection('Tracking', 'Each dot is a frame that became a keyframe.');
  addTimeChart(section, 'Features', lines('frames', columns(['features', 'landmarks'])), {min: 0});
  const keyframes = lines('frames', {'': row => row.keyframe ? 0 : NaN}, {showLine: false, pointRadius: 1.5});
  for (const {data} of keyframes) data.forEach((point, i) => point.y = point.x - (data[i - 1]?.x ?? 0));
  addTimeChart(section, 'Time since the last keyframe [s]', keyframes, {min: 0});
  const level = row => HEALTH.indexOf(row.at_rest && row.health === 'tracking' ? 'at_rest' : row.health);
  addTimeChart(section, 'Health', lines('frames', {'': level}, {stepped: true, borderWidth: 2}), {
    min: 0, max: HEALTH.length - 1, offset: true, ticks: {stepSize: 1, callback: i => HEALTH[i]},
  });
}

function showTimes() {
  const section = addSection('Time for each stage', 'Wall-clock time on each frame. The highest spikes are cut off.');
  for (const stage of STAGES) {
    const datasets = lines('frames', {'': row => row[`${stage}_ms`]}, {borderWidth: 0.7});
    const points = datasets.flatMap(dataset => dataset.data).sort((a, b) => a.y - b.y);
    const usual = points[Math.floor(0.99 * points.length)]?.y;
    addTimeChart(section, `${stage[0].toUpperCase()}${stage.slice(1)} [ms], at most ${largest(points).toFixed(1)}`,
                 datasets, {min: 0, max: 1.3 * usual || undefined, ticks: {includeBounds: false}});
  }
}

function showPrior() {
  const hasSpectrum = runs.some(run => 'lambda_max' in (run.priors[0] ?? {}));
  const section = addSection('Prior', 'As each keyframe leaves. Chi-square should be about 1 or less.' +
      (hasSpectrum ? '' : ' Run with diagnostics.spectrum=true to see the spectrum.'));
  const positive = values => Object.fromEntries(Object.entries(values).map(
      ([name, value]) => [name, row => value(row) > 0 ? value(row) : NaN]));
  const chiSquares = columns(['imu', 'vision', 'rest', 'user', 'gnss', 'wheels'], kind => `chi2_${kind}`);
  addTimeChart(section, 'Chi-square for each degree of freedom', lines('priors', positive(chiSquares)), LOG_SCALE);
  addTimeChart(section, 'Size', lines('priors', columns(['dimension', 'rank'])), {min: 0});
  const nullities = columns(['gauge', 'landmarks', 'states'], cause => `null_${cause}`);
  addTimeChart(section, 'Directions with no information', lines('priors', nullities), {min: 0});
  addTimeChart(section, 'Solver iterations', lines('priors', {'': row => row.iterations}), {min: 0});
  addTimeChart(section, 'Eigenvalues', lines('priors', positive({
    'largest': row => row.lambda_max,
    // The lambda_min of an older run is rounding error, but this quotient means the same in all.
    'smallest above zero': row => row.lambda_max / row.condition,
  })), LOG_SCALE);
  addTimeChart(section, 'Gauge leak', lines('priors', positive({'': row => row.gauge_leak})), LOG_SCALE);
}

sweeps.forEach(showSweep);
showSummaries();
showConfigs();
showAccuracy();
showTrajectory();
showScene();
runs.filter(run => run.summary.map).forEach(showMap);
showErrors();
showCalibration();
showNoise();
showTracking();
showTimes();
showPrior();
document.body.dataset.charts = Object.keys(Chart.instances).length;  // only reached without error
