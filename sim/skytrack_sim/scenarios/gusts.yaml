description: A walker in a wind of 8 m/s with gusts, followed at 12 m.
wind_mps: 8
gust_mps: 2
settings:
  subject: {class: person}
subject:
  start_m: [9, 0, 0]
  legs:
    - {for_s: 12, speed_mps: 1.5}
    - {for_s: 20, speed_mps: 1.5, turn_dps: 12}
    - {for_s: 6, acceleration_mps2: 5}
    - {for_s: 12, speed_mps: 1.5}
limits: {range_rms_m: 1.2, in_view: 0.98}
