"""skytrack with a tracker that matches the first picture of the subject.

python examples/own_tracker.py eval FOOTAGE --against tracker.kind=own
"""

import cv2

from skytrack import api

SIDE_PX = 32


def cut(image, box, times):
    """`times` the box, with the box itself at SIDE_PX."""
    size = max(round(times * box.w), 1), max(round(times * box.h), 1)
    return cv2.resize(cv2.getRectSubPix(image, size, box.centre), (times * SIDE_PX,) * 2)


class Template:
    size_gain = 0.0  # it does not measure size

    def start(self, image, box):
        self.template = cut(image, box, 1)

    def search(self, image, expected):
        fit = cv2.matchTemplate(cut(image, expected, 3), self.template, cv2.TM_CCOEFF_NORMED)
        _, score, _, (column, row) = cv2.minMaxLoc(fit)
        x = expected.x + (column / SIDE_PX - 1) * expected.w
        y = expected.y + (row / SIDE_PX - 1) * expected.h
        return [api.Match(api.Box(x, y, expected.w, expected.h), max(score, 0.0))]

    def learn(self, image, box, dt_s):
        pass


api.add_tracker(Template)
api.main()
