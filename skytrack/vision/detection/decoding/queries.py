"""The layouts that give a short list of boxes in shares of the picture: DETR and SSD."""

from collections.abc import Sequence

from skytrack.vision.detection.decoding.boxes import Boxes, InputSize, OutputTensor, softmax


def detr(outputs: Sequence[OutputTensor], size: InputSize) -> Boxes:
    """1×N×(classes+1) logits, the last for "nothing", and 1×N×4 centres and sizes."""
    logits, boxes = (output.values[0] for output in outputs)
    return Boxes.from_scores(boxes[:, :2] * size, boxes[:, 2:] * size, softmax(logits)[:, :-1])


def rt_detr(outputs: Sequence[OutputTensor], size: InputSize) -> Boxes:
    """1×N×(4+classes): centre, size, class scores."""
    rows = outputs[0].values[0]
    return Boxes.from_scores(rows[:, :2] * size, rows[:, 2:4] * size, rows[:, 4:])


def rt_detr_list(outputs: Sequence[OutputTensor], size: InputSize) -> Boxes:
    """1×N×6: centre, size, score, class."""
    rows = outputs[0].values[0]
    return Boxes(rows[:, :2] * size, rows[:, 2:4] * size, rows[:, 4], rows[:, 5].astype(int))


def ssd(outputs: Sequence[OutputTensor], size: InputSize) -> Boxes:
    """TensorFlow's 1×N×4 top, left, bottom, right; 1×N scores; 1×N classes from 1."""
    boxes, scores, classes = (output.values[0] for output in outputs)
    return Boxes.from_corners(boxes[:, (1, 0, 3, 2)] * (*size, *size), scores, classes - 1)


def ssd_priors(outputs: Sequence[OutputTensor], size: InputSize) -> Boxes:
    """pytorch-ssd's 1×N×classes chances, the first for "nothing", and 1×N×4 corners."""
    chances, boxes = (output.values[0] for output in outputs)
    chances = chances[:, 1:]
    return Boxes.from_corners(boxes * (*size, *size), chances.max(1), chances.argmax(1) + 1)
