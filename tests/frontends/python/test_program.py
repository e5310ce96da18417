import json
import mmap
import pickle
import subprocess
import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import jax.numpy as jnp
import ml_dtypes
import numpy as np
import pytest
import smelt
import torch
from numpy.testing import assert_array_equal

X = np.arange(12, dtype=np.float32).reshape(3, 4)


@pytest.fixture
def scale(scale_path):
    return smelt.load(scale_path)


def test_inputs_go_by_position_or_name(scale):
    assert scale.outputs == [("y", np.float32, ("n", "m")), ("best", np.int64, ("n",))]
    for y, best in (scale(X, 2), scale(by=2.0, x=X), scale(X.tolist(), by=np.float32(2))):
        assert_array_equal(y, X * 2, strict=True)
        assert_array_equal(best, [3, 3, 3])


def test_every_kind_of_array_is_taken(scale):
    unaligned = np.zeros(3, [("pad", "u1"), ("x", "f4", 4)])["x"]
    unaligned[:] = X
    tensor = torch.tensor(X)
    for x in (
        X.T,
        X[::-1, ::2],
        np.broadcast_to(X[0], (2, 4)),
        unaligned,
        X.astype(">f4"),
        X[:0],
        memoryview(X),
        np.ma.masked_invalid(X),
        tensor,
        tensor.T[1:],
        jnp.asarray(X),
    ):
        assert_array_equal(scale(x, 1)[0], np.asarray(x))


def test_an_array_that_means_more_than_its_memory_is_refused(scale, scale_path):
    negated = torch.tensor(X * 1j).conj().imag
    for x, advice in ((np.ma.masked_greater(X, 5), "filled"), (negated, "resolve_neg")):
        for call in (
            lambda x: scale(x, 1),
            lambda x: scale(X, 1, out=(x, None)),
            lambda x: smelt.load(scale_path, constants={"x": x}),
            lambda x: smelt.Stream(scale_path, "n").start().feed(x, 1),
            smelt.jit(lambda x: x.sum()),
            lambda x: smelt.jit(lambda y: y + x)(X),
        ):
            with pytest.raises(TypeError, match=advice):
                call(x)
    assert_array_equal(scale(negated.resolve_neg(), 1)[0], -X)


def test_bfloat16_is_taken_from_every_library():
    double = smelt.jit(lambda x: x + x)
    for x in (X.astype(ml_dtypes.bfloat16), torch.tensor(X).bfloat16(), jnp.asarray(X, "bfloat16")):
        assert_array_equal(double(x), (X * 2).astype(ml_dtypes.bfloat16), strict=True)


def test_a_strided_array_is_not_copied():
    # A copy of these would need 4 TB.
    corner = smelt.jit(lambda x: x[-1, :2])
    huge = (2**38, 4)
    for x in (np.broadcast_to(X[1], huge), torch.tensor(X[1]).expand(huge)):
        assert_array_equal(corner(x), [4, 5])


def test_out_is_written_where_it_lies(scale):
    y, best = torch.zeros(4, 3).T, np.zeros(3, np.int64)
    results = scale(X, 2, out=(y, best))
    assert results[0] is y and results[1] is best
    assert_array_equal(y, X * 2)
    assert_array_equal(scale(X, -1, out=[y, None])[1], [0, 0, 0])


def test_an_aliased_output_updates_in_place(write_graph):
    path = write_graph(
        [{"name": "out", "dtype": "i8", "shape": [2]}],
        [{"name": "y", "op": "add", "inputs": ["out", 1]}],
        ["y"],
        aliases={"y": "out"},
    )
    step = smelt.load(path)
    memory = np.frombuffer(mmap.mmap(-1, 2), np.int8)
    step(memory, out=memory)
    assert_array_equal(step(out=memory), [2, 2])
    with pytest.raises(ValueError, match="expected i8"):
        step([0.5, 1])


def test_mistakes_raise_ordinary_exceptions(scale, tmp_path):
    frozen = np.zeros_like(X)
    frozen.flags.writeable = False
    for error, message, call in [
        (ValueError, r'"x".*expected f32\[n,m\].*f64', lambda: scale(X.astype(float), 1)),
        (ValueError, "overlap", lambda: scale(X, 1, out=(X, None))),
        (ValueError, "read-only", lambda: scale(X, 1, out=(frozen, None))),
        (TypeError, "can be written", lambda: scale(X, 1, out=(jnp.asarray(X), None))),
        (TypeError, "expected 2 arrays in `out`", lambda: scale(X, 1, out=frozen)),
        (TypeError, "'by' is missing", lambda: scale(X)),
        (TypeError, "'x' is given twice", lambda: scale(X, x=X)),
        (TypeError, "no input 'bye'", lambda: scale(X, bye=1)),
        (TypeError, "no dtype for", lambda: scale(X, "one")),
        (OSError, "missing.json: cannot read it", lambda: smelt.load(tmp_path / "missing.json")),
        (ValueError, "zero byte", lambda: smelt.load("a\0b")),
    ]:
        with pytest.raises(error, match=message):
            call()
    assert_array_equal(scale(X, 1)[0], X)


def test_constants_fix_inputs(scale_path):
    assert_array_equal(smelt.load(scale_path, constants={"by": np.float32(3)})(X)[0], X * 3)


def test_pickles_and_saved_files_need_no_source(scale, scale_path, tmp_path):
    scale_path.unlink()
    scale.save(tmp_path / "a.smelt")
    loaded = smelt.load(tmp_path / "a.smelt")
    loaded.save(tmp_path / "a.json")
    for copy in (
        pickle.loads(pickle.dumps(scale)),
        pickle.loads(pickle.dumps(loaded)),
        smelt.load(tmp_path / "a.json"),
    ):
        assert_array_equal(copy(X, 2)[0], X * 2)


@pytest.mark.skipif(
    "avx512vbmi" in Path("/proc/cpuinfo").read_text(), reason="this CPU runs any code"
)
def test_a_pickle_for_another_cpu_compiles_again(scale_path):
    foreign = smelt.load(scale_path, cpu="icelake-server")
    with pytest.raises(NotImplementedError):
        foreign(X, 2)
    assert_array_equal(pickle.loads(pickle.dumps(foreign))(X, 2)[0], X * 2)


def test_threads_share_a_program(scale):
    with ThreadPoolExecutor(4) as pool:
        sums = pool.map(
            lambda n: scale(np.ones((n, 300), np.float32), n)[0].sum(dtype=float), range(400)
        )
    assert list(sums) == [n * n * 300 for n in range(400)]


@pytest.mark.parametrize("work", ["run", "compile"])
def test_the_gil_is_released(work, scale, scale_path):
    graph = smelt._core.Graph.load(bytes(scale_path), True, {}, {})
    x, by = np.ones((2000, 2000), np.float32), np.float32(1)
    out = scale(x, by)
    call = {"run": lambda: scale(x, by, out=out), "compile": lambda: smelt.Program(graph)}[work]
    go, seen = threading.Event(), []
    other = threading.Thread(target=lambda: seen.append(go.wait()))
    interval = sys.getswitchinterval()
    # The other thread can then run only if this one lets go.
    sys.setswitchinterval(1000)
    try:
        other.start()
        go.set()
        assert any(call() and seen for _ in range(200))
    finally:
        sys.setswitchinterval(interval)
        other.join()


def test_calls_leave_nothing_behind(scale):
    tensor = torch.tensor(X)

    def calls():
        for _ in range(2000):
            scale(X, 1), scale(tensor, by=np.float32(1))

    calls()
    references = sys.getrefcount(X)
    tracemalloc.start()
    calls()
    kept, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert kept < 2000 * 8
    assert sys.getrefcount(X) == references


def test_the_command_is_installed(scale_path):
    command = Path(sys.executable).with_name("smelt")
    report = json.loads(subprocess.check_output([command, "check", scale_path, "--json"]))
    assert [port["name"] for port in report["outputs"]] == ["y", "best"]


def test_limits_can_be_changed(scale_path):
    with pytest.raises(RuntimeError, match='the limit "nodes", of 1 nodes'):
        smelt.load(scale_path, limits={"nodes": 1})
