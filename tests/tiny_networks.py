"""ONNX graphs of a few nodes that stand in for pretrained networks."""

import numpy as np
from onnx import TensorProto, helper, numpy_helper, save


def _save(path, shape, nodes, **constants):
    tensors = [numpy_helper.from_array(value, name) for name, value in constants.items()]
    ends = (helper.make_tensor_value_info(name, TensorProto.FLOAT, s) for name, s in (("given", shape), ("made", None)))
    graph = helper.make_graph(nodes, "tiny", [next(ends)], [next(ends)], tensors)
    save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8), path)
    return str(path)


def voice_network(path, shape=("batch", "frames", 80)):
    """The covariance of the bands over time, less that of any voice: it follows a voice's harmonics and formants."""
    bands_first = shape[1] == 80
    bands = np.eye(80, dtype=np.float32)
    nodes = [
        helper.make_node("Transpose", ["given"], ["rows"], perm=[0, 2, 1] if bands_first else [0, 1, 2]),
        helper.make_node("MatMul", ["rows", "ripple"], ["detail"]),
        helper.make_node("Transpose", ["detail"], ["columns"], perm=[0, 2, 1]),
        helper.make_node("MatMul", ["columns", "detail"], ["covariance"]),
        helper.make_node("Flatten", ["covariance"], ["made"]),
    ]
    return _save(path, shape, nodes, ripple=(bands - np.roll(bands, 2, axis=0))[:, 2:34])


def face_network(path, shape=(2, 3, 48, 48)):
    """Its input, flattened."""
    return _save(path, shape, [helper.make_node("Flatten", ["given"], ["made"])])
