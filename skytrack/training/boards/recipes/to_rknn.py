"""Converts the model in the current folder with rknn-toolkit2, and tries it in the simulator."""

import json
import sys
from pathlib import Path

import cv2
import numpy as np
import onnxruntime
from rknn.api import RKNN


def must(step: str, status: int) -> None:
    if status:
        sys.exit(f"{step} returned {status}")


levels = json.loads(Path("levels.json").read_text())
pictures = sorted(Path("calibration").iterdir())
Path("pictures.txt").write_text("".join(f"{picture}\n" for picture in pictures))

npu = RKNN()
npu.config(mean_values=[levels["mean"]], std_values=[levels["spread"]], target_platform=sys.argv[1])
must("load_onnx", npu.load_onnx("model.onnx"))
# Eight bits carry maps of logits well, but not a table that has pixels beside chances.
reference = onnxruntime.InferenceSession("model.onnx")
raw_maps = all(len(output.shape) == 4 for output in reference.get_outputs())
must("build", npu.build(do_quantization=raw_maps, dataset="pictures.txt"))
must("export_rknn", npu.export_rknn("model.rknn"))
must("init_runtime", npu.init_runtime())

similarities = []
for path in pictures[::20]:
    image = np.asarray(cv2.imread(str(path)))[None, :, :, ::-1].copy()
    real = ((image - np.array(levels["mean"])) / levels["spread"]).astype(np.float32)
    wanted = reference.run(None, {reference.get_inputs()[0].name: real.transpose(0, 3, 1, 2)})
    for a, b in zip(npu.inference(inputs=[image], data_format=["nhwc"]), wanted, strict=True):
        similarities.append(np.vdot(a, b) / np.linalg.norm(a) / np.linalg.norm(b))
Path("similarity.txt").write_text(str(min(similarities)))
