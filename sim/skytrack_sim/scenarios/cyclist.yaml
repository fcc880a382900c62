description: A cyclist at 7 m/s who takes two bends and brakes, followed at 18 m.
settings:
  subject: {class: bike}
  follow: {distance_m: 18}
  limits: {speed_mps: 10, fence_m: 500}
subject:
  start_m: [16, 0, 0]
  legs:
    - {for_s: 12, speed_mps: 7, acceleration_mps2: 1.2}
    - {for_s: 6, speed_mps: 6, turn_dps: 15}
    - {for_s: 8, speed_mps: 7}
    - {for_s: 7, speed_mps: 6, turn_dps: -15}
    - {for_s: 6, speed_mps: 7}
    - {for_s: 6, acceleration_mps2: 3}
limits: {range_rms_m: 2.5, in_view: 0.99}
