# A run's config.yaml as marvio 0.1.0 wrote it. Never edit it: users have stored files like it.
cameras: auto
tracker:
  max_features: 200
  epipolar_tolerance: 1
  max_lost_time: 0.4
  stereo_tolerance: 2.5
  stereo_min_distance: 0.4
imu:
  gravity: 9.81
  gyro_noise_factor: 1.5
  accel_noise_factor: 8
  gyro_walk_factor: 2
  accel_walk_factor: 1
  max_dead_reckoning: 5
vision:
  pixel_noise: 0.3
  robust_scale: 2
  outlier: 5
  scene_depth: 4
keyframes:
  parallax: 15
  kept_tracks: 0.75
  min_interval: 0.14
  max_interval: 0.19
  solve_between: false
window:
  size: 12
  max_size: 30
  adaptive: false
  min_size: 6
  max_iterations: 4
prior:
  linearization: fej
  landmarks: keep
  max_landmarks: 40
  form: schur
  gauge: relative
  delay: 0
  recover_factors: false
start:
  min_wait: 1.5
  max_wait: 2.5
  scale_sigma: 0.02
  gyro_bias_sigma: 0.1
  accel_bias_sigma: 0.1
rest:
  detect: true
  position_sigma: 0.0003
  rotation_sigma: 0.001
  velocity_sigma: 0.01
online_calibration:
  time_offset: true
  extrinsics: true
  time_offset_sigma: 0.01
  rotation_sigma: 0.01
  position_sigma: 0.005
  stereo_rotation_sigma: 0.002
  stereo_position_sigma: 0.0002
diagnostics:
  spectrum: false
  export_marginalization: -1
  history: 0
sequence:
  start: 0
  duration: 3
  check: true
output:
  covariance: false
  imu_rate: false
  landmarks: false
  tracks: false
calibration:
  cam0:
    camera_model: pinhole
    intrinsics: [459.0, 457.5, 368.2, 247.4]
    distortion_model: radtan
    distortion_coeffs: [-0.28, 0.074, 0.0002, -0.0001]
    resolution: [752, 480]
    T_cam_imu:
    - [0.014837977244282707, 0.9996400018035801, -0.022353997974343755, 0.0652194663895752]
    - [-0.999887257905897, 0.014885732109296002, 0.0019714099007663607, -0.01881198284500808]
    - [0.002303455822175511, 0.022322226002553822, 0.9997481744507295, -0.00850863013926752]
    - [0.0, 0.0, 0.0, 1.0]
    T_imu_cam:
    - [0.014837977244282707, -0.999887257905897, 0.002303455822175511, -0.01975798764720764]
    - [0.9996400018035801, 0.014885732109296002, 0.022322226002553822, -0.06472602579728712]
    - [-0.022353997974343755, 0.0019714099007663607, 0.9997481744507295, 0.0100014893976032]
    - [0.0, 0.0, 0.0, 1.0]
    timeshift_cam_imu: -0.0002759386996169291
  cam1:
    camera_model: pinhole
    intrinsics: [459.0, 457.5, 368.2, 247.4]
    distortion_model: radtan
    distortion_coeffs: [-0.28, 0.074, 0.0002, -0.0001]
    resolution: [752, 480]
    T_cam_imu:
    - [0.014685728212789684, 0.999477802284935, -0.028782844309363256, -0.044667155464621015]
    - [-0.9998540233531262, 0.01493049089667331, 0.008307371795643274, -0.02054185815527521]
    - [0.008732775700014715, 0.028656642881910062, 0.9995511669981242, -0.011114895956158857]
    - [0.0, 0.0, 0.0, 1.0]
    T_imu_cam:
    - [0.014685728212789684, -0.9998540233531262, 0.008732775700014715, -0.01978582592519515]
    - [0.999477802284935, 0.01493049089667331, 0.028656642881910062, 0.045269046008372234]
    - [-0.028782844309363256, 0.008307371795643274, 0.9995511669981242, 0.009994908295630245]
    - [0.0, 0.0, 0.0, 1.0]
    timeshift_cam_imu: -0.0002759386996169291
  imu0:
    gyroscope_noise_density: 0.00016968
    accelerometer_noise_density: 0.002
    gyroscope_random_walk: 1.9393e-05
    accelerometer_random_walk: 0.003
