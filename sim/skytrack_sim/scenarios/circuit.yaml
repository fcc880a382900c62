description: A model airplane that flies a circuit at 12 m/s, followed at 30 m from 8 m below.
# On pixels it fails: the shipped detector does not know an airplane from behind.
sightings: modelled
settings:
  subject: {class: airplane}
  follow: {distance_m: 30, height_m: -8}
  camera: {tilt_deg: -25}
  limits: {speed_mps: 18, fence_m: 500, ceiling_m: 50}
subject:
  start_m: [29, 0, 25]
  legs:
    - {for_s: 12, speed_mps: 12, acceleration_mps2: 2}
    - {for_s: 15, speed_mps: 12, turn_dps: 12}
    - {for_s: 8, speed_mps: 12}
    - {for_s: 15, speed_mps: 12, turn_dps: 12}
camera: {noise_px: 1}
limits: {range_rms_m: 6, in_view: 0.98}
