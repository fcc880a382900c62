# The settings that most aircraft need, at their defaults. docs/settings.md lists them all.
link:
  url: udpin://127.0.0.1:14540  # or udpout://HOST:PORT, or serial:///dev/ttyAMA0:921600
  system_id: 1                  # the autopilot's; all others on the link are ignored
camera:
  source: /dev/video0           # or a file, rtsp://..., rtp://..., or "cmd:rpicam-vid ... -o -"
  hfov_deg: 90                  # range is only as right as this; see `skytrack calibrate`
  tilt_deg: 15                  # below the nose
  delay_s: 0.1                  # from exposure to arrival
subject:
  class: drone                  # airplane, helicopter, bird, person, bike, car, truck, boat
  size_m: null                  # its span if it flies, or else its height; null stands farther off
  size_tolerance: 0.35          # how wrong that may be; 0.1 if you measured it
follow:
  level: shadow                 # shadow sends nothing, watch only turns, follow flies
  distance_m: 10                # in a straight line
  station: leash                # behind, left, right, ahead, compass, orbit
  law: pursuit                  # ppn, tpn, apn, ogl, image_pid
lost:
  action: spin                  # or climb, or hand_over
limits:
  speed_mps: 5
  floor_m: 4                    # above the ground
  ceiling_m: 30                 # above home
  fence_m: 100                  # round home
detector:
  runtime: cpu                  # see docs/boards.md
web:
  host: 127.0.0.1               # 0.0.0.0 lets a phone reach the console
  port: 8080
recorder:
  folder: ~/.local/share/skytrack/flights
