import json

import pytest


@pytest.fixture
def write_graph(tmp_path):
    def write(inputs, nodes, outputs, **more):
        path = tmp_path / "graph.json"
        path.write_text(
            json.dumps({"smelt": 1, "inputs": inputs, "nodes": nodes, "outputs": outputs, **more})
        )
        return path

    return write


@pytest.fixture
def scale_path(write_graph):
    return write_graph(
        [
            {"name": "x", "dtype": "f32", "shape": ["n", "m"], "layout": "strided"},
            {"name": "by", "dtype": "f32", "shape": []},
        ],
        [
            {"name": "y", "op": "mul", "inputs": ["x", "by"]},
            {"name": "best", "op": "argmax", "inputs": ["y"], "axis": 1},
        ],
        ["y", "best"],
    )
