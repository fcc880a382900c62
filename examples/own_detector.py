"""skytrack with a detector of orange things, such as a drone with an orange canopy.

python examples/own_detector.py track VIDEO --class drone --out boxes.csv
"""

import cv2

from skytrack import api


class Orange:
    labels = frozenset({"drone"})

    def detect(self, request):
        """It looks at the whole frame. A slower detector should keep to `request.windows`."""
        tones = cv2.cvtColor(request.frame.image, cv2.COLOR_BGR2HSV)
        mask = cv2.inRange(tones, (5, 170, 150), (22, 255, 255))
        blobs = cv2.connectedComponentsWithStats(mask)[2][1:].tolist()
        found = [api.Detection(api.Box(*box), "drone", 0.9) for *box, area in blobs if area > 30]
        return api.Detections(request.frame.index, request.windows, tuple(found))


api.add_detector(Orange)
api.main()
