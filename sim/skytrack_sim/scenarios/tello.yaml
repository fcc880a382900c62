description: A DJI Tello follows a stroller who turns, stops and comes back towards it.
# Its floor is low, so it follows only with the person detector: `skytrack models pull`.
settings:
  link: {url: "tello://127.0.0.1"}
subject:
  start_m: [11.5, 0, 0]
  legs:
    - {for_s: 3}
    - {for_s: 15, speed_mps: 1.0}
    - {for_s: 12, speed_mps: 1.0, turn_dps: 8}
    - {for_s: 6}
    - {for_s: 8, speed_mps: 0.8, turn_dps: 20}
    - {for_s: 10, speed_mps: 0.8}
    - {for_s: 6}
wind_mps: 1
gust_mps: 0.2
camera: {width: 960, height: 720}
errors: {delay_s: 0.05, tilt_deg: 2}
limits: {range_rms_m: 2.0, in_view: 0.98}
