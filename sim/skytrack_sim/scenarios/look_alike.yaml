description: A walker is hidden by a wall for 8 s, and another comes out where they were due.
variety: 0
settings:
  subject: {class: person}
  follow: {distance_m: 16}
subject:
  start_m: [14.5, -4, 0]
  heading_deg: 90
  look: 3
  legs:
    - {for_s: 2}
    - {for_s: 6, speed_mps: 1.8}
    - {for_s: 3.5}
    - {for_s: 6, speed_mps: 1.8}
    - {for_s: 25}
others:
  - {class: wall, size_m: 3, start_m: [13.2, 6, 0]}
  - class: person
    look: 7
    start_m: [14.2, 9.5, 0]
    heading_deg: 75
    legs: [{for_s: 9.5}, {for_s: 33, speed_mps: 1.8}]
limits: {range_rms_m: 5}
# With no detector, a walker who has been hidden for so long is not found again.
limits_without_weights: {range_rms_m: 7, following: null}
