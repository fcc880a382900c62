"""From a network's output tensors to boxes."""
