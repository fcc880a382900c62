description: A walker is hidden behind a wall for 8 s, while a look-alike comes out where they were due.
variety: 0
settings:
  subject: {class: person}
  follow: {distance_m: 16}
subject:
  start_m: [14.5, -1, 0]
  heading_deg: 90
  legs:
    - {for_s: 2}
    - {for_s: 6, speed_mps: 1.3}
    - {for_s: 4}
    - {for_s: 14, speed_mps: 1.3}
others:
  - {class: wall, size_m: 3.2, start_m: [13.2, 7.5, 0], heading_deg: 25}
  - class: person
    look: 7
    start_m: [13, 10.5, 0]
    heading_deg: 70
    legs: [{for_s: 8}, {for_s: 18, speed_mps: 1.6}]
