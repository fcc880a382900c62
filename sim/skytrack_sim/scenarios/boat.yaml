description: A boat at 6 m/s in wide turns, followed from its left at 30 m.
water: true
settings:
  subject: {class: boat}
  follow: {distance_m: 30, station: left}
  limits: {speed_mps: 12, fence_m: 500}
subject:
  start_m: [28, 0, 0]
  heading_deg: 70
  legs:
    - {for_s: 14, speed_mps: 6, acceleration_mps2: 0.8}
    - {for_s: 14, speed_mps: 6, turn_dps: 5}
    - {for_s: 14, speed_mps: 6, turn_dps: -6}
    - {for_s: 8, speed_mps: 2, acceleration_mps2: 0.8}
limits: {range_rms_m: 4, in_view: 0.99}
