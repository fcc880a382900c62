"""Prints where the subject is in each frame.

python examples/track_video.py VIDEO CLASS [X Y W H]
"""

import sys

from skytrack import api

video, label, *box = sys.argv[1:]
for frame, scene in api.track(video, label, box or None):
    if scene.lock:
        x, y = scene.lock.box.centre
        print(f"{frame.exposed_at_s:.2f} s: {x:.0f} {y:.0f} by the {scene.lock.source}")
    else:
        print(f"{frame.exposed_at_s:.2f} s: lost")
