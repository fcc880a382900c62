description: A car that reaches 15 m/s, takes two bends and stops, followed at 25 m with a gimbal.
settings:
  subject: {class: car}
  follow: {distance_m: 25, height_m: 10}
  # At this speed it flies high for the ground ahead, and leans too far for a fixed camera.
  gimbal: {kind: mavlink}
  limits: {speed_mps: 20, fence_m: 1000}
subject:
  start_m: [23, 0, 0]
  legs:
    - {for_s: 15, speed_mps: 15}
    - {for_s: 8, speed_mps: 13, turn_dps: 9}
    - {for_s: 7, speed_mps: 15}
    - {for_s: 8, speed_mps: 13, turn_dps: -9}
    - {for_s: 9, acceleration_mps2: 2.5}
limits: {range_rms_m: 4, in_view: 0.99}
