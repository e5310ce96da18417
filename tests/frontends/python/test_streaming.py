import os
import pickle
import re
import signal
from pathlib import Path

import dask
import dask.array as da
import numpy as np
import pytest
import smelt
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose, assert_array_equal

EXAMPLES = Path(__file__).parents[3] / "docs" / "examples"
DESCRIBE = EXAMPLES / "describe.json"
TABLE = np.random.default_rng(0).normal(1000, 1, (6000, 12)).astype(np.float32)


def check_description(results):
    exact = TABLE.astype(np.float64)
    assert_array_equal(results["min"], TABLE.min(0), strict=True)
    assert_array_equal(results["max"], TABLE.max(0), strict=True)
    assert_array_equal(results["peak_row"], TABLE.argmax(0), strict=True)
    assert_allclose(results["mean"], exact.mean(0), rtol=3e-7)
    assert_allclose(results["variance"], exact.var(0), rtol=2e-6)


def test_the_guides_examples_run(monkeypatch):
    monkeypatch.chdir(EXAMPLES.parents[1])
    examples = re.findall(r"```python\n(.*?)```", Path("docs/streaming.md").read_text(), re.S)
    assert len(examples) == 2
    exec("\n".join(examples), {})


def test_a_function_with_copies_traced_anew_takes_its_state_of_version_1(tmp_path):
    def restored(function):
        smelt.jit(function).save(tmp_path / "graph.json", smelt.Spec("f4", ["rows", 2]))
        saved = Path(__file__).parents[2] / "api" / "data" / "traced_copies.v1.state"
        return smelt.Stream(tmp_path / "graph.json", "rows").restore(saved.read_bytes())

    (total,) = restored(lambda x: x.astype(np.float32)[:, :].copy().sum(0)).finish().values()
    assert_array_equal(total, [4, 30])
    with pytest.raises(ValueError, match="another graph"):
        restored(lambda x: (-x.copy()).sum(0))


def test_states_are_fed_saved_pickled_and_merged():
    stream = smelt.Stream(DESCRIBE, "rows")
    first, second = stream.start(), stream.start()
    assert first.feed(TABLE[:7]) == {}
    second.feed(x=TABLE[7:4000])
    second = pickle.loads(pickle.dumps(second))
    second.feed(TABLE[4000:])
    merged = stream.restore(first.save()).merge(second)
    assert (first.rows, merged.rows) == (7, 6000)
    check_description(merged.finish())
    with pytest.raises(TypeError, match="there is no input 'y'"):
        first.feed(y=TABLE)
    with pytest.raises(ValueError, match="not a saved state"):
        stream.restore(b"")


def test_a_gradient_step_and_outputs_that_keep_the_rows(tmp_path):
    @smelt.jit(axes={"x": {1: "rows"}})
    def step(x, w):
        score = w @ x
        return {"score": score, "new": w - smelt.grad(smelt.softplus(score).mean(), w)}

    x, w = TABLE.T - 1000, np.linspace(-1, 1, 12, dtype=np.float32)
    expected = step(x, w)
    step.save(tmp_path / "step.json")
    program = smelt.load(tmp_path / "step.json")
    lazy = smelt.dask.run(program, "rows", {"x": da.from_array(x, (5, 700)), "w": w}, split_every=3)
    assert lazy["score"].chunks == ((700,) * 8 + (400,),)
    (found,) = dask.compute(lazy)
    for name in expected:
        assert_allclose(found[name], expected[name], rtol=1e-5, atol=1e-6, strict=True)


def over_rows(x, labels):
    values, rows = smelt.top_k(x, 3, axis=0)
    return {
        "values": values,
        "rows": rows,
        "least": np.argsort(x[:, 0])[:20],
        "greatest": np.argsort(x[:, 1])[-5:][::-1],
        "mean": smelt.group_mean(x, labels, 9, skip_nan=True),
        "variance": smelt.group_var(x, labels, 9, ddof=1, where=x < 1002),
        "peak": smelt.group_max(x, labels, 9),
        "count": np.bincount(labels, minlength=9),
        "histogram": np.histogram(x, 16, (998, 1002))[0],
    }


@pytest.mark.parametrize("rows", [4, 6000])
def test_rankings_groups_and_histograms_stream_and_run_under_dask(rows, tmp_path):
    x, labels = np.round(TABLE[:rows] * 2) / 2, np.arange(rows) % 8
    x[2, 1] = np.nan
    whole = smelt.jit(over_rows, axes={"x": {0: "rows"}, "labels": {0: "rows"}})
    expected = whole(x, labels)
    whole.save(tmp_path / "graph.json")

    state = smelt.Stream(tmp_path / "graph.json", "rows").start()
    for part in np.split(np.arange(rows), [1, 1, 3, 700]):
        state.feed(x[part], labels[part])
    inputs = {"x": da.from_array(x, (rows // 4, 12)), "labels": labels}
    (lazily,) = dask.compute(smelt.dask.run(tmp_path / "graph.json", "rows", inputs, split_every=2))
    for found in (state.finish(), lazily):
        for name in expected:
            assert_allclose(found[name], expected[name], rtol=3e-7, strict=True, err_msg=name)


@pytest.mark.parametrize(
    "function", [np.cumsum, np.sort, np.median, lambda x: np.pad(x, (x.shape[0], 0))]
)
def test_what_needs_all_rows_in_order_is_refused(function, tmp_path):
    smelt.jit(lambda x: function(x)).save(tmp_path / "graph.json", smelt.Spec("f4", ["rows"]))
    with pytest.raises(ValueError, match="cannot be computed chunk by chunk"):
        smelt.Stream(tmp_path / "graph.json", "rows")


def test_dask_names_mistakes_before_it_computes():
    with pytest.raises(ValueError, match=r"f32\[rows,12\].*f64"):
        smelt.dask.run(DESCRIBE, "rows", {"x": da.zeros((5, 12))})
    with pytest.raises(ValueError, match='node "centred"'):
        smelt.dask.run(EXAMPLES / "standardise.json", "features", {"x": TABLE})


def test_dask_loses_no_mask():
    lazy = smelt.dask.run(DESCRIBE, "rows", {"x": np.ma.masked_greater(TABLE, 1000)})
    with pytest.raises(TypeError, match="masked"):
        dask.compute(lazy)


def test_a_cluster_gives_the_same_bits_when_a_worker_is_killed(tmp_path):
    marker = tmp_path / "killed"

    def die_once(block, block_id=None):
        if block_id[0] == 30 and not marker.exists():
            marker.write_text(str(os.getpid()))
            os.kill(os.getpid(), signal.SIGKILL)
        return block

    def compilations():
        import smelt._stream

        return smelt._stream._compile.cache_info().misses

    table = da.from_array(TABLE, (100, 12))
    (undisturbed,) = dask.compute(smelt.dask.run(DESCRIBE, "rows", {"x": table}), scheduler="sync")
    fatal = table.map_blocks(die_once, meta=TABLE[:0])
    options = {"n_workers": 2, "threads_per_worker": 2, "dashboard_address": None}
    with LocalCluster(**options) as cluster, Client(cluster) as client:
        (results,) = dask.compute(smelt.dask.run(DESCRIBE, "rows", {"x": fatal}))
        assert max(client.run(compilations).values()) == 1
    assert int(marker.read_text()) != os.getpid()
    check_description(results)
    for name in results:
        assert_array_equal(results[name], undisturbed[name], strict=True)
