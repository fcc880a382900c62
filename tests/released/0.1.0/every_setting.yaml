web: {host: 127.0.0.1, port: 8080, token_file: /var/lib/skytrack/token, on_link_loss: stop,
  video_width: 1280, video_kbps: 2500}
qgc: {system: null, video_host: null, video_port: 5600}
rc: {select_channel: null, distance_channel: null, record_channel: null}
recorder: {folder: /var/lib/skytrack/flights, logs_gb: 4.0, footage_gb: 16.0}
link: {url: 'udpin://127.0.0.1:14540', system_id: 1, enable_channel: 7}
camera: {source: /dev/video0, mode: 1280x720@30, hfov_deg: 90.0, calibration: null,
  tilt_deg: 28.0, pan_deg: 0.0, roll_deg: 0.0, delay_s: 0.1, stereo_baseline_m: null}
subject: {class: person, size_m: 1.7, size_tolerance: 0.1}
follow: {level: follow, law: pursuit, station: leash, distance_m: 10.0, height_m: null,
  bearing_deg: 180.0, orbit_mps: 2.0}
limits: {speed_mps: 5.0, acceleration_mps2: 4.0, jerk_mps3: 12.0, floor_m: 4.0, ceiling_m: 30.0,
  fence_m: 100.0}
lost: {action: spin, coast_s: 1.0, search_s: 30.0, climb_to_m: 15.0}
gimbal: {kind: mavlink, url: null}
gains:
  lookahead_s: 1.0
  response_s: 0.35
  feed_forward: 0.6
  navigation: 3.0
  yaw: [6.0, 0.3, 1.5]
  climb: [1.5, 0.1, 0.3]
image_gains:
  yaw: [4.0, 0.385, 0.2]
  roll: [4.0, 0.3, 0.5]
  climb: [1.32, 0.0125, 0.1]
  pitch: [1.16, 0.25, 0.257]
  roll_above_radps: 0.5
  smoothing_s: 0.2
detector:
  runtime: cpu
  model: []
  python: null
  server: null
  key: null
  threads: 1
  delay_s: 0.0
tracker: {kind: auto, preset: default, predictor: kalman, mask: false, budget_mpx_per_s: 1.5}
models: /var/lib/skytrack/models
