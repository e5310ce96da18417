// A graph for each kind of a GPU's schedule, with sizes on both sides of those at which it changes.

#ifndef SMELT_TESTS_CUDA_KERNELS_CASES_H_
#define SMELT_TESTS_CUDA_KERNELS_CASES_H_

#include <ostream>
#include <utility>
#include <vector>

#include "tests/compiler/hunt/miscompile.h"
#include "tests/support/smooth_example.h"

namespace smelt {

struct GpuCase {
  const char* name;
  // Words of a schedule that the case is about, for the last of its sizes.
  const char* schedule;
  const char* text;
  // Of n.
  std::vector<int64_t> sizes;
  // Whether the first output may overwrite the first input.
  bool is_in_place = false;

  Example WithSize(int64_t size) const {
    Graph graph = ParseGraph(text).value();
    if (is_in_place) graph.outputs.front().alias = 0;
    return SmoothExample(std::move(graph), size);
  }
  friend void PrintTo(const GpuCase& own, std::ostream* out) { *out << own.name; }
};

inline std::vector<GpuCase> GpuCases() {
  return {{"Elementwise",
           "x 8 lanes] by 256 threads",
           "x = f32[n]; h = f16[n]; y = exp(x); g = neg(h); return y g",
           {0, 1, 1023, 1028, 8200}},
          {"Complex",
           "x 2 lanes",
           "z = c64[3,n]; p = mul(z, z); s = reduce_sum(z) axes=[1]; return p s",
           {1, 33, 600}},
          {"PartOfAWarpForEachRow",
           "by 8 threads, in registers",
           "x = f32[9000,n]; y = argmin(x) axis=1 last=true",
           {1, 21}},
          {"ARowForEachThread",
           "] by 256 threads; [5] by 1 thread",
           "p = f32[n,1,4]; c = f32[5,4]; d = sub(p, c); q = mul(d, d); s = reduce_sum(q) "
           "axes=[2]; y = argmin(s) axis=1",
           {1, 65540}},
          {"RowsInRegisters",
           "[32 x 4 lanes] by 16 threads, in registers",
           "x = f32[n,128]; y = softmax(x)",
           {1, 33}},
          {"ABlockForEachRow",
           "by 512 threads, in registers",
           "x = bf16[2,n]; y = log_softmax(x)",
           {0, 32, 33, 2048, 2049, 16384}},
          {"TotalsOfSeveralBlocks",
           "by 256 threads",
           "x = f64[n]; v = reduce_variance(x); m = reduce_max(x); d = sub(x, m); y = "
           "reduce_sum(d); return v y",
           {16385, 40000}},
          {"TwoLevels",
           "in chunks",
           "x = f32[n]; s = reduce_sum(x); a = argmax(x); l = reduce_logsumexp(x); return s a l",
           {2047, 70001, 70004}},
          {"SmallIntegers", "in chunks", "x = u16[n]; y = reduce_sum(x)", {32767, 140000}},
          {"ColumnTiles",
           "x 4 lanes] by 32 threads; [300] by 8 threads; in chunks",
           "x = f32[300,n]; v = reduce_variance(x) axes=[0]",
           {1, 127, 132}},
          {"FewColumns",
           "[3] by 4 threads",
           "x = u8[n,3]; m = reduce_mean(x) axes=[0]; a = argmax(x) axis=0; return m a",
           {1, 33, 9001}},
          {"SoftmaxOfColumns",
           "[69 x 4 lanes] by 32 threads; [40] by 8 threads, in registers",
           "x = f32[3,n,92]; y = softmax(x) axis=1",
           {1, 9, 40}},
          {"SeveralAxes",
           "in chunks",
           "x = f32[n,5,36]; v = reduce_mean(x) axes=[0,2]; a = argmax(x); return v a",
           {1, 57, 1000}},
          {"RowsAndColumns",
           "in registers; in chunks",
           "x = f32[n,72]; r = reduce_max(x) axes=[1]; c = reduce_variance(x) axes=[0]; "
           "return r c",
           {1, 65, 700}},
          {"GradientOfLayerNorm",
           "in registers; in chunks",
           "x = f32[n,200]; w = f32[200]; b = f32[200]; d = f32[n,200]; y = layer_norm(x, w, b); "
           "gx = grad(y, x, d); gw = grad(y, w, d); gb = grad(y, b, d); return gx gw gb",
           {1, 70}},
          {"NestedReductions",
           "in registers",
           "p = f32[n,1,12]; c = f32[11,12]; d = sub(p, c); q = mul(d, d); s = reduce_sum(q) "
           "axes=[2]; y = argmin(s) axis=1",
           {1, 37}},
          {"RowsInSharedMemory",
           "rows in shared memory",
           "x = f32[n,9,40]; s = reduce_sum(x) axes=[1]; y = softmax(s)",
           {1, 19}},
          {"Scatter",
           "a scatter of [40]",
           "x = f32[n]; r = f32[40,1]; i = argmax(r) axis=1; d = f32[40]; y = gather(x, i); g "
           "= grad(y, x, d)",
           {3, 9000}},
          {"ScatterInChunks",
           "in chunks",
           "x = f32[n,3]; y = histogram(x) min=-1 max=1 bins=7",
           {0, 5, 1500}},
          {"ScanInChunks",
           "in chunks",
           "x = f32[n,3]; s = scan_sum(x) axis=0; y = scan_max(s) axis=0",
           {0, 1025, 3500}},
          {"Sort",
           "a merge sort",
           "x = f16[3,n]; s = sort(x); i = argsort(x) descending=true; return s i",
           {0, 1, 257, 700}},
          {"Product",
           "tiles of 64 x 32",
           "a = f32[n,70]; b = f32[70,24]; y = matmul(a, b)",
           {0, 1, 64, 65}},
          {"ProductOfSeveralBundles",
           "tiles of 16 x 16",
           "a = f32[9,n]; b = f32[n,11]; y = matmul(a, b)",
           {0, 15, 16, 65, 1024, 1100}},
          {"BatchOfTransposedProducts",
           "tiles of 32 x 64",
           "a = f16[3,n,20]; b = f16[3,70,n]; c = f16[70]; l = transpose(a) perm=[0,2,1]; r = "
           "transpose(b) perm=[0,2,1]; p = matmul(l, r); s = add(p, c); y = tanh(s)",
           {1, 33}},
          {"ComplexProduct",
           "in shared memory",
           "a = c128[n,19]; b = c128[19,40]; y = matmul(a, b)",
           {1, 40}},
          {"ProductOfBytes",
           "in shared memory",
           "a = i8[n,40]; b = u8[40,17]; l = cast(a) dtype=i32; r = cast(b) dtype=i32; y = "
           "matmul(l, r)",
           {1, 40}},
          {"ProductInPlace",
           "in shared memory",
           "w = f32[20,n]; a = f32[20,30]; b = f32[30,n]; p = matmul(a, b); y = sub(w, p)",
           {1, 70},
           true},
          {"FewLongProducts",
           "in chunks",
           "a = f32[n,8]; t = transpose(a) perm=[1,0]; y = matmul(t, a)",
           {9000}},
          {"Transpose", "x 8 lanes", "x = i16[70,n]; y = transpose(x) perm=[1,0]", {1, 100, 104}},
          {"RowsInPlace",
           "in registers",
           "x = f32[5,n]; m = reduce_mean(x) axes=[1] keep_dims=true; y = sub(x, m)",
           {7, 1100},
           true},
          {"ResultsInPlace",
           "by 256 threads",
           "w = f32[3,1]; x = f32[3,n]; p = mul(x, w); s = reduce_sum(p) axes=[1] keep_dims=true; "
           "y = sub(w, s)",
           {7, 4000},
           true}};
}

}  // namespace smelt

#endif  // SMELT_TESTS_CUDA_KERNELS_CASES_H_
