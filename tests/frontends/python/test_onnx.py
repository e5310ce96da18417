"""ONNX models against ONNX Runtime: operators with random settings, and real models."""

import huggingface_hub
import numpy as np
import onnx
import onnxruntime
import pytest
import skl2onnx
import smelt
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from onnx import helper, numpy_helper
from onnx.helper import make_node
from sklearn import impute, linear_model, neural_network, pipeline, preprocessing

SEEDED = settings(derandomize=True, deadline=None, database=None, max_examples=50)
RANDOM = np.random.default_rng(0)


def floats(*shape):
    return RANDOM.standard_normal(shape).astype("f4")


def integers(dtype, *shape):
    return RANDOM.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)


def reference(path, feeds):
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    # Without it, products of bytes saturate on a CPU that lacks VNNI.
    options.add_session_config_entry("session.x64quantprecision", "1")
    return onnxruntime.InferenceSession(path, options).run(None, feeds)


@pytest.fixture(scope="module")
def save(tmp_path_factory):
    """Writes a model whose output is y. `open_axes` of its inputs get a symbol each."""
    path = str(tmp_path_factory.mktemp("onnx") / "model.onnx")

    def save(nodes, feeds, constants, open_axes=()):
        inputs = [
            helper.make_tensor_value_info(
                name,
                helper.np_dtype_to_tensor_dtype(x.dtype),
                [f"{name}{i}" if i in open_axes else size for i, size in enumerate(x.shape)],
            )
            for name, x in feeds.items()
        ]
        weights = [numpy_helper.from_array(np.asarray(x), name) for name, x in constants.items()]
        graph = helper.make_graph(nodes, "g", inputs, [onnx.ValueInfoProto(name="y")], weights)
        onnx.save(
            helper.make_model(graph, opset_imports=[helper.make_opsetid("", 21)], ir_version=10),
            path,
        )
        return path

    return save


def assert_agrees(path, feeds, atol=2e-4):
    (expected,) = reference(path, feeds)
    assert_allclose(smelt.load(path, checked=True)(**feeds), expected, 1e-4, atol, strict=True)


@st.composite
def slidings(draw):
    """The sizes of some data's last axes, the axes that are symbolic, and a window's attributes."""
    count = draw(st.sampled_from([1, 2, 2, 2, 3]))

    def each(*choices):
        return [draw(st.sampled_from(choices)) for _ in range(count)]

    kernel = each(1, 1, 2, 3, 3)
    attributes = {"kernel_shape": kernel, "strides": each(1, 1, 2, 3)}
    if draw(st.integers(0, 4)) == 0 and all(np.less_equal(attributes["strides"], kernel)):
        attributes["auto_pad"] = draw(st.sampled_from(["SAME_UPPER", "SAME_LOWER", "VALID"]))
    else:
        attributes["pads"] = [draw(st.integers(0, size - 1)) for size in kernel * 2]
        attributes["dilations"] = each(1, 1, 2)
    return each(5, 6, 9), draw(st.sampled_from([(), (0,), (0, 2, 3, 4)])), attributes


# Groups, and the channels that go into and out of each.
CHANNELS = st.sampled_from(
    [(1, 3, 2), (1, 3, 16), (1, 32, 70), (1, 64, 3), (2, 48, 8), (16, 1, 1), (9, 2, 3)]
)


@SEEDED
@given(slidings(), CHANNELS, st.sampled_from(["Conv", "Conv", "ConvTranspose"]))
def test_convolutions(save, sliding, channels, op):
    sizes, open_axes, attributes = sliding
    groups, ins, outs = channels
    leading = (groups * outs, ins) if op == "Conv" else (groups * ins, outs)
    constants = {"w": floats(*leading, *attributes["kernel_shape"]), "b": floats(groups * outs)}
    nodes = [
        make_node(op, ["x", "w", "b"], ["c"], group=groups, **attributes),
        make_node("Relu", ["c"], ["r"]),
        make_node("Concat", ["r", "c"], ["y"], axis=1),
    ]
    feeds = {"x": floats(2, groups * ins, *sizes)}
    assert_agrees(save(nodes, feeds, constants, open_axes), feeds)


@SEEDED
@given(slidings(), CHANNELS, st.sampled_from(["u1", "i1"]), st.booleans())
def test_convolutions_of_bytes_are_exact(save, sliding, channels, dtype, has_fixed_zero):
    sizes, open_axes, attributes = sliding
    groups, ins, outs = channels
    feeds = {"x": integers(dtype, 2, groups * ins, *sizes)}
    constants = {
        "w": integers("u1", groups * outs, ins, *attributes["kernel_shape"]),
        "q": integers("u1"),
    }
    (constants if has_fixed_zero else feeds)["p"] = np.asarray(integers(dtype))
    wide = {"x": feeds["x"].astype("f4") - (feeds | constants)["p"]}
    taps = {"w": constants["w"].astype("f4") - constants["q"]}
    (expected,) = reference(
        save([make_node("Conv", ["x", "w"], ["y"], group=groups, **attributes)], wide, taps), wide
    )
    path = save(
        [make_node("ConvInteger", ["x", "w", "p", "q"], ["y"], group=groups, **attributes)],
        feeds,
        constants,
        open_axes,
    )
    # The reference is in f32, which holds whole numbers up to 2^24.
    assert_allclose(smelt.load(path, checked=True)(**feeds), expected, rtol=1e-6, atol=0.5)


@pytest.mark.parametrize("cpu", ["", "x86-64-v2"])
@pytest.mark.parametrize("dtypes", [("u1", "i1"), ("u1", "u1"), ("i1", "i1"), ("i1", "u1")])
@pytest.mark.parametrize(("terms", "columns"), [(64, 100), (4200, 64), (66, 64), (33, 9)])
def test_products_of_bytes_are_exact(save, cpu, dtypes, terms, columns):
    feeds = {"x": integers(dtypes[0], 3, 17, terms), "p": np.asarray(integers(dtypes[0]))}
    constants = {"w": integers(dtypes[1], terms, columns), "q": integers(dtypes[1], columns)}
    path = save([make_node("MatMulInteger", ["x", "w", "p", "q"], ["y"])], feeds, constants, (0, 1))
    program = smelt.load(path, checked=True, cpu=cpu)
    for x in (feeds["x"], feeds["x"][:1, :1]):
        expected = (x.astype("i4") - feeds["p"]) @ (constants["w"].astype("i4") - constants["q"])
        assert_array_equal(program(x=x, p=feeds["p"]), expected)


@pytest.mark.parametrize(
    ("op", "axis", "shape"),
    [("MatMul", 1, (64, 32)), ("MatMul", 0, (64, 32)), ("Gemm", 0, (32, 64))],
)
def test_dequantised_factors(save, op, axis, shape):
    nodes = [
        make_node("QuantizeLinear", ["x", "s", "p"], ["bytes"]),
        make_node("DequantizeLinear", ["bytes", "s", "p"], ["a"]),
        make_node("DequantizeLinear", ["w", "t"], ["b"], axis=axis),
        make_node(op, ["a", "b"], ["y"], **({"transB": 1} if op == "Gemm" else {})),
    ]
    constants = {
        "s": np.float32(0.03),
        "p": np.uint8(120),
        "w": integers("i1", *shape),
        "t": floats(shape[axis]) / 100,
    }
    feeds = {"x": floats(20, 64)}
    assert_agrees(save(nodes, feeds, constants, (0,)), feeds)


@SEEDED
@given(
    slidings(),
    st.sampled_from(["MaxPool", "Indices", "AveragePool", "LpPool"]),
    st.integers(0, 1),
    st.integers(0, 1),
)
def test_pools(save, sliding, op, ceil_mode, option):
    sizes, open_axes, attributes = sliding
    attributes = attributes | {"ceil_mode": 0 if "auto_pad" in attributes else ceil_mode}
    # Unlike ONNX's own reference, ONNX Runtime miscounts padding that differs between the sides.
    counts_padding = option if len(set(attributes.get("pads", []))) == 1 else 0
    node = {
        "MaxPool": make_node("MaxPool", ["x"], ["y"], **attributes),
        "Indices": make_node("MaxPool", ["x"], ["m", "y"], storage_order=option, **attributes),
        "AveragePool": make_node(op, ["x"], ["y"], count_include_pad=counts_padding, **attributes),
        "LpPool": make_node(op, ["x"], ["y"], p=2 + option, **attributes),
    }[op]
    feeds = {"x": floats(2, 3, *sizes)}
    assert_agrees(save([node], feeds, {}, open_axes), feeds)


@SEEDED
@given(
    st.sampled_from(["nearest", "linear", "cubic"]),
    st.sampled_from(["half_pixel", "pytorch_half_pixel", "asymmetric", "align_corners"]),
    st.sampled_from(["round_prefer_floor", "round_prefer_ceil", "floor", "ceil"]),
    st.lists(st.sampled_from([0.3, 0.5, 0.7, 1.5, 2, 3]), min_size=2, max_size=2),
    st.booleans(),
    st.booleans(),
)
def test_resizing(save, mode, mapping, rounding, scales, by_sizes, is_symbolic):
    feeds = {"x": floats(1, 2, 10, 20)}
    given = {"scales": np.float32([1, 1, *scales])}
    if by_sizes:
        given = {"sizes": np.int64([1, 2, int(13 * scales[0]), int(13 * scales[1])])}
    inputs = ["x", "", "", "sizes"] if by_sizes else ["x", "", "scales"]
    node = make_node(
        "Resize",
        inputs,
        ["y"],
        mode=mode,
        coordinate_transformation_mode=mapping,
        nearest_mode=rounding,
    )
    assert_agrees(save([node], feeds, given, (2, 3) if is_symbolic else ()), feeds)


@SEEDED
@given(
    st.lists(
        st.sampled_from(
            [(1, 1), (1, 3), (3, 1), (3, 3), (1, 20), (20, 1), (20, 20), (0, 1), (1, 0)]
        ),
        min_size=2,
        max_size=2,
    )
)
def test_a_size_that_is_one_in_this_run_broadcasts(save, pairs):
    feeds = {"a": floats(*(a for a, _ in pairs)), "b": floats(*(b for _, b in pairs))}
    nodes = [
        make_node("Sub", ["a", "b"], ["difference"]),
        make_node("Shape", ["a"], ["shape"]),
        make_node("Expand", ["b", "shape"], ["wide"]),
        make_node("Max", ["difference", "wide", "a"], ["y"]),
    ]
    found = smelt.load(save(nodes, feeds, {}, (0, 1)), checked=True)(**feeds)
    assert_array_equal(
        found, np.maximum(np.maximum(feeds["a"] - feeds["b"], feeds["b"]), feeds["a"]), strict=True
    )


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("rounding", ["Floor", "Ceil", "Round", "Identity"])
@pytest.mark.parametrize(
    ("op", "number"),
    [("Mul", 0.7), ("Mul", 0.29), ("Mul", -1.5), ("Div", 3), ("Div", -0.3), ("Pow", 0.5)],
)
def test_a_size_from_floats_rounds_as_the_model_does(save, tmp_path, dtype, rounding, op, number):
    nodes = [
        make_node("Shape", ["x"], ["n"]),
        make_node("CastLike", ["n", "number"], ["real"]),
        make_node(op, ["real", "number"], ["part"]),
        make_node(rounding, ["part"], ["whole"]),
        make_node("Cast", ["whole"], ["end"], to=onnx.TensorProto.INT64),
        make_node("Slice", ["x", "zero", "end"], ["y"]),
    ]
    x = np.arange(130, dtype="f4")
    path = save(nodes, {"x": x}, {"number": np.array(number, dtype), "zero": [0]}, (0,))
    smelt.load(path).save(tmp_path / "saved.smelt")
    smelt.load(path).save(tmp_path / "saved.json")
    session = onnxruntime.InferenceSession(path)
    for program in map(smelt.load, [tmp_path / "saved.smelt", tmp_path / "saved.json"]):
        for n in range(1, len(x)):
            assert_array_equal(program(x[:n]), session.run(None, {"x": x[:n]})[0])


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize(
    "last",
    [
        linear_model.LogisticRegression,
        linear_model.Ridge,
        linear_model.SGDClassifier,
        neural_network.MLPClassifier,
        neural_network.MLPRegressor,
    ],
)
def test_scikit_learn_pipelines(tmp_path, last, classes):
    x = floats(60, 5)
    labels = 10 * (np.argsort(np.argsort(x[:, 0])) * classes // len(x))
    x[::7, 2] = np.nan
    steps = [
        impute.SimpleImputer(),
        preprocessing.StandardScaler(),
        preprocessing.Normalizer(),
        last(),
    ]
    model = pipeline.make_pipeline(*steps).fit(x, labels)
    onnx.save(skl2onnx.to_onnx(model, x), tmp_path / "model.onnx")
    found = smelt.load(tmp_path / "model.onnx")(x)
    assert_allclose(
        np.ravel(found[0] if isinstance(found, tuple) else found), model.predict(x), 1e-4, 1e-4
    )
    if hasattr(model, "predict_proba"):
        assert_allclose(found[1], model.predict_proba(x), atol=1e-5)


def test_chosen_outputs_drop_what_they_do_not_need(save):
    nodes = [make_node("Relu", ["x"], ["inner"]), make_node("Unknown", ["inner", "other"], ["y"])]
    path = save(nodes, {"x": floats(3), "other": floats(2)}, {})
    program = smelt.load(path, outputs="inner")
    assert [port.name for port in program.inputs + program.outputs] == ["x", "inner"]
    assert_array_equal(program(np.float32([-1, 0, 2])), [0, 0, 2])


@pytest.fixture(scope="module")
def minilm():
    try:
        return huggingface_hub.hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")
    except huggingface_hub.errors.LocalEntryNotFoundError:
        pytest.skip("the Hugging Face hub cannot be reached")


def test_a_sentence_has_the_same_bits_in_any_batch_on_any_threads_and_once_saved(minilm, tmp_path):
    def feeds(ids, mask):
        return {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}

    ids = RANDOM.integers(1000, 9000, (5, 70))
    batch = feeds(ids, (np.arange(70) < np.array([[70], [3], [11], [40], [65]])).astype("i8"))
    program = smelt.load(minilm, threads=1)
    together = program(**batch)
    assert_allclose(together, reference(minilm, batch)[0], atol=1e-4)

    for row, length in enumerate(batch["attention_mask"].sum(1)):
        alone = program(**feeds(ids[row : row + 1, :length], np.ones((1, length), "i8")))
        assert_array_equal(alone[0], together[row, :length])
    program.save(tmp_path / "saved.smelt")
    assert_array_equal(smelt.load(tmp_path / "saved.smelt", threads=3)(**batch), together)
    # This compiles the graph in the file, whose weights were unpacked for it.
    assert_array_equal(smelt.load(tmp_path / "saved.smelt", cpu="x86-64-v3")(**batch), together)
