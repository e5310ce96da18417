"""Where the memory of results comes from, and when it goes back."""

import gc
import resource
from pathlib import Path

import numpy as np
import pytest
import smelt
from numpy.testing import assert_array_equal

MB = 1 << 20
# A result with these rows takes a MB for each element of its column.
ROW = np.arange(MB // 4, dtype=np.float32)


def resident_mb():
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() / MB


def table_maker():
    # Freeing a program frees whatever earlier tests have left.
    smelt.jit(lambda x: -x)(ROW)
    table = smelt.jit(lambda column: column[:, None] + ROW, axes={"column": {0: "rows"}})
    table(column(1))
    gc.collect()
    return table


def column(rows, value=0):
    return np.full(rows, value, np.float32)


def test_large_results_start_on_a_cache_line_and_own_their_memory():
    x = np.arange(100_000, dtype=np.float32)
    negate = smelt.jit(lambda x: -x)
    results = [negate(x) for _ in range(8)]
    assert all(y.ctypes.data % 64 == 0 and y.flags.owndata for y in results)
    y = results.pop()
    y.resize(200_000, refcheck=False)
    assert_array_equal(y, np.concatenate([-x, 0 * x]))
    assert np._core.multiarray.get_handler_name() == "default_allocator"


def test_results_of_a_megabyte_start_on_a_page_and_can_be_resized():
    x = np.arange(1 << 18, dtype=np.float32)
    negate = smelt.jit(lambda x: -x)
    results = [negate(x) for _ in range(8)]
    assert all(y.ctypes.data % 4096 == 0 for y in results)
    y = results.pop()
    y.resize(2 * x.size, refcheck=False)
    assert_array_equal(y, np.concatenate([-x, 0 * x]))
    y.resize(10, refcheck=False)
    assert_array_equal(y, -x[:10])


@pytest.mark.parametrize("sizes", [[80], [80, 90]])
def test_a_loop_takes_no_new_pages(sizes):
    table = table_maker()
    for rows in 3 * sizes:
        table(column(rows))
    faults = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
    for rows in 20 * sizes:
        table(column(rows))
    # New memory would take at least 40 faults in each turn, with pages of 2 MB.
    assert resource.getrusage(resource.RUSAGE_SELF).ru_minflt - faults < 20 * 20


def test_a_result_that_is_still_used_is_never_reused():
    table = table_maker()
    rows = []
    for turn in range(9):
        result = table(column(40, turn))
        if turn % 3 == 2:
            rows.append(result[-1])
    assert_array_equal(rows, [ROW + 2, ROW + 5, ROW + 8])
    result = table(column(40, 7))
    result.resize((41, ROW.size), refcheck=False)
    assert_array_equal(result[39:], [ROW + 7, 0 * ROW])


@pytest.mark.parametrize(("turns", "kept"), [([80], 0), ([80, 80, 80], 80), ([80, 80, 90], 0)])
def test_only_a_loop_keeps_memory(turns, kept):
    table = table_maker()
    before = resident_mb()
    for rows in turns:
        table(column(rows))
    assert resident_mb() - before == pytest.approx(kept, abs=20)


def test_kept_memory_is_bounded_and_goes_with_the_program():
    table = table_maker()
    before = resident_mb()
    table(column(200))
    results = [table(column(200)) for _ in range(4)]
    last = results.pop()
    del results
    assert resident_mb() - before == pytest.approx(200 + 400, abs=20)
    del table
    gc.collect()
    del last
    assert resident_mb() - before < 20
