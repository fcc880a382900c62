skytrack_format: 1
sensor_mode: ''
image_width: 1280
image_height: 720
camera_name: camera
camera_matrix:
  rows: 3
  cols: 3
  data: [641.5, 0.0, 638.5, 0.0, 642.25, 361.0, 0.0, 0.0, 1.0]
distortion_model: plumb_bob
distortion_coefficients:
  rows: 1
  cols: 5
  data: [-0.25, 0.06, 0.001, -0.002, 0.0]
rectification_matrix:
  rows: 3
  cols: 3
  data: [1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0]
projection_matrix:
  rows: 3
  cols: 4
  data: [641.5, 0.0, 638.5, 0.0, 0.0, 642.25, 361.0, 0.0, 0.0, 0.0, 1.0, 0.0]
