"""Stands in for `rknnlite.api`. Its model is the stock float one, converted with mean 128."""

import numpy as np
import onnxruntime


class RKNNLite:
    def load_rknn(self, path):
        self.session = onnxruntime.InferenceSession(path)
        return 0

    def init_runtime(self):
        return 0

    def inference(self, inputs, data_format):
        assert inputs[0].dtype == np.uint8
        assert data_format == ["nhwc"]
        real = inputs[0].transpose(0, 3, 1, 2).astype(np.float32) / 128 - 1
        return self.session.run(None, {"image": real})
