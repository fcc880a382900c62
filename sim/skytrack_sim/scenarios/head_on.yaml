description: A drone flies straight at the aircraft at 7 m/s, faster than it may back off.
variety: 0
settings:
  follow: {distance_m: 16}
subject:
  start_m: [16, 0, 10]
  heading_deg: 180
  legs:
    - {for_s: 6}
    - {for_s: 9, speed_mps: 7, acceleration_mps2: 3}
    - {for_s: 15, acceleration_mps2: 3}
camera: {noise_px: 1}
limits: {following: null}  # it may be lost as it passes underneath
