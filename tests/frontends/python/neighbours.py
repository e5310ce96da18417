"""Runs smelt and the libraries that bring their own LLVM or protobuf, in the order given."""

import sys
import tempfile

import numpy as np

X = np.ones((64, 1024), np.float32)


def negation():
    from onnx import parser

    header = '<ir_version: 8, opset_import: ["": 18]>'
    graph = "g (float[n, m] x) => (float[n, m] y) { y = Neg(x) }"
    return parser.parse_model(header + graph).SerializeToString()


def others():
    import jax
    import numba
    import onnxruntime
    import torch

    assert torch.tensor(X).sum() == X.size
    assert jax.jit(lambda x: x.sum())(X) == X.size
    assert numba.njit(lambda x: x.sum())(X) == X.size
    assert onnxruntime.InferenceSession(negation()).run(None, {"x": X})[0].sum() == -X.size


def ours():
    import smelt

    assert smelt.jit(lambda x: x.sum())(X) == X.size
    with tempfile.NamedTemporaryFile(suffix=".onnx", buffering=0) as model:
        model.write(negation())
        assert smelt.load(model.name)(X).sum() == -X.size


for step in sys.argv[1:]:
    {"others": others, "ours": ours}[step]()
