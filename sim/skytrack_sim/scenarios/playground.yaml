description: Ten minutes with two walkers and nobody selected, to try the console with --realtime.
selected: false
variety: 0
settings:
  subject: {class: person}
subject:
  start_m: [12, -1, 0]
  heading_deg: 20
  legs: [{for_s: 8}, {for_s: 592, speed_mps: 1.0, turn_dps: -4}]
others:
  - {class: person, look: 5, start_m: [22, 7, 0], legs: [{for_s: 600, speed_mps: 0.8, turn_dps: 5}]}
  - {class: tree, start_m: [55, -25, 0]}
