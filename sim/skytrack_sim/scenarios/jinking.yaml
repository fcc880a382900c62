description: A drone at 4 m/s that swerves every two or three seconds, followed at 14 m.
settings:
  follow: {distance_m: 14}
  limits: {speed_mps: 10, fence_m: 300}
subject:
  start_m: [14, 0, 17]
  legs:
    - {for_s: 4}
    - {for_s: 5, speed_mps: 4, acceleration_mps2: 2}
    - {for_s: 1.5, speed_mps: 4, turn_dps: 50}
    - {for_s: 3, speed_mps: 4, turn_dps: -50, climb_mps: 1}
    - {for_s: 3, speed_mps: 4, turn_dps: 50, climb_mps: -1}
    - {for_s: 2, speed_mps: 1, acceleration_mps2: 3}
    - {for_s: 3, speed_mps: 5, turn_dps: -40, acceleration_mps2: 3}
    - {for_s: 2.5, speed_mps: 4, turn_dps: 60, climb_mps: 1}
    - {for_s: 3, speed_mps: 4, turn_dps: -55}
    - {for_s: 3, speed_mps: 4, turn_dps: 50, climb_mps: -1}
    - {for_s: 2, acceleration_mps2: 3}
    - {for_s: 3, speed_mps: 4, turn_dps: -45, acceleration_mps2: 3}
    - {for_s: 3, speed_mps: 4, turn_dps: 50}
    - {for_s: 6, speed_mps: 3}
changes: [{at_s: 0.2, select: true}, {at_s: 2.5, order: go}]
camera: {noise_px: 1}
limits: {range_rms_m: 2.5, in_view: 0.97}
