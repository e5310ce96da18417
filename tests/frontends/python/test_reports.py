import inspect

import numpy as np
import pytest
import smelt


@smelt.jit(axes={"x": {0: "rows"}})
def centred(x):
    mean = x.mean()
    return np.exp(x - mean)


FIRST_LINE = inspect.getsourcelines(centred.__wrapped__)[1]
MEAN, EXP = (f"test_reports.py:{FIRST_LINE + offset}" for offset in (2, 3))


def test_explain_names_nodes_by_their_lines():
    report = centred.explain(np.ones((1000, 64), np.float32))
    assert [kernel["nodes"] for kernel in report.data["kernels"]] == [[MEAN], [EXP]]
    assert report.data["kernels"][0]["bytes_moved"] == 64000 * 4 + 4
    assert f'"{MEAN}" (4 B) goes through memory' in repr(report)
    assert "<table>" in report._repr_html_()


def test_explain_needs_no_data():
    report = centred.explain(smelt.Spec("float32", ["rows", 64]))
    assert report.data["kernels"][0]["bytes_moved"] is None
    with pytest.raises(TypeError, match="needs arrays"):
        centred.profile(smelt.Spec("float32", ["rows", 64]))


def test_profile_takes_a_view_as_it_lies_and_leaves_it_alone():
    x = np.arange(64000, dtype=np.float32).reshape(1000, 64) / 64000
    view, before = x[::2, ::4], x.copy()
    report = centred.profile(view)
    assert report.data["sizes"] == {"rows": 500}
    schedules = [kernel["schedule"] for kernel in report.data["kernels"]]
    assert schedules == [kernel["schedule"] for kernel in centred.explain(view).data["kernels"]]
    dense = centred.explain(view.copy()).data["kernels"]
    assert schedules != [kernel["schedule"] for kernel in dense]
    assert "graph: centred at rows=500" in repr(report)
    assert EXP in report._repr_html_()
    np.testing.assert_array_equal(x, before)


def test_a_name_stays_text_in_a_notebook():
    def scale(parameters, by):
        return parameters["w"] * by

    scale.__name__ = "<b>"
    html = smelt.jit(scale).profile({"w": np.ones(8)}, by=2.0)._repr_html_()
    assert "&lt;b&gt;" in html
    assert "<b>" not in html
