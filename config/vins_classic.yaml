# The textbook system, after VINS-Mono: one Ceres problem with a residual for each observation,
# solved at every frame. It uses as many cameras as the sequence has. docs/results.md shows what each
# step from here to the defaults gains.
solver:
  formulation: full
tracker:
  max_features: 150
  stereo_rematches: 150
window:
  size: 10
keyframes:
  solve_between: true
  parallax: 10
  kept_tracks: 0.5
  min_interval: 0
  max_interval: 2
start:
  max_wait: 2
prior:
  linearization: prior_only
  landmarks: marginalize
  ended_tracks: false
  gauge: anchored
online_calibration:
  clock_drift: false
  stamp_jitter: false
  imu_noise: false
  pixel_noise: false
  rolling_shutter: false
  intrinsics: false
  imu_scale: false
