// What each operator means at each opset, on values worked out from ONNX's operator reference.

#ifndef SMELT_TESTS_FRONTENDS_ONNX_TEXT_MEANINGS_H_
#define SMELT_TESTS_FRONTENDS_ONNX_TEXT_MEANINGS_H_

#include <array>

namespace smelt {

struct Meaning {
  int opset;
  const char* model;
  const char* results;
};

inline constexpr auto kMeanings = std::to_array<Meaning>({
    {11, "x = f32[2,2]{1,-2,3,4}; y = ReduceSum(x) axes=[-1] keepdims=0", "f32[2]{-1,7}"},
    {13, "x = f32[2,2]{1,-2,3,4}; a = i64[1]{0}; y = ReduceSum(x, a)", "f32[1,2]{4,2}"},
    {13, "x = f32[2,2]{1,-2,3,4}; y = ReduceSum(x) noop_with_empty_axes=1", "f32[2,2]{1,-2,3,4}"},
    {18,
     "x = f32[2,2]{1,-2,3,4}; a = i64[0]{}; "
     "y = ReduceSumSquare(x, a) noop_with_empty_axes=1",
     "f32[2,2]{1,4,9,16}"},
    {18, "x = f32[2,2]{1,-2,3,4}; a = i64[0]{}; y = ReduceL1(x, a) keepdims=0", "f32[]{10}"},
    {17, "x = i32[2]{2147483647,1}; y = ReduceSum(x)", "i32[1]{-2147483648}"},
    {17,
     "x = i32[2]{-3,-4}; a = ReduceMean(x); b = ReduceProd(x); c = ReduceL2(x); "
     "return a b c",
     "i32[1]{-3} i32[1]{12} i32[1]{5}"},
    {18, "x = i64[2]{9007199254740993,9007199254740993}; y = ReduceMean(x)",
     "i64[1]{9007199254740993}"},
    {18,
     "x = f32[0]{}; a = ReduceMax(x); b = ReduceMin(x); c = ReduceLogSum(x); "
     "d = ReduceLogSumExp(x); return a b c d",
     "f32[1]{-inf} f32[1]{inf} f32[1]{-inf} f32[1]{-inf}"},
    {12,
     "x = f32[3]{2,1,2}; a = ArgMax(x) select_last_index=1; b = ArgMin(x) keepdims=0; "
     "return a b",
     "i64[1]{2} i64[]{1}"},
    {7, "x = f32[1,1,2]{1,3}; a = GlobalAveragePool(x); b = GlobalMaxPool(x); return a b",
     "f32[1,1,1]{2} f32[1,1,1]{3}"},
    {12, "x = f32[1,2,2]{5}; y = Softmax(x)", "f32[1,2,2]{0.25,0.25,0.25,0.25}"},
    {13, "x = f32[1,2,2]{5}; y = Softmax(x) axis=1", "f32[1,2,2]{0.5,0.5,0.5,0.5}"},
    {13, "x = f32[2]{0,-inf}; y = LogSoftmax(x)", "f32[2]{0,-inf}"},
    {12, "x = f32[2,2]{1,-2,3,4}; y = Hardmax(x) axis=0", "f32[2,2]{0,0,0,1}"},
    {13, "x = f32[2,2]{1,-2,3,4}; y = Hardmax(x) axis=0", "f32[2,2]{0,0,1,1}"},
    {17, "x = f16[2]{0,4}; s = f16[2]{3,5}; y,m,r = LayerNormalization(x, s) epsilon=0.0",
     "f16[2]{-3,5} f32[1]{2} f32[1]{0.5}"},
    {23, "x = f16[2]{2,-2}; s = f32[2]{3,5}; y = RMSNormalization(x, s) epsilon=0.0",
     "f32[2]{3,-5}"},
    {7,
     "x = f32[1,2,2]{0,4,9,1}; s = f32[2]{2,3}; b = f32[2]{10,20}; "
     "y = InstanceNormalization(x, s, b) epsilon=0.0",
     "f32[1,2,2]{8,12,23,17}"},
    {18,
     "x = f32[1,2]{0,4}; s = f32[1]{2}; "
     "y = GroupNormalization(x, s, s) num_groups=1 epsilon=0.0",
     "f32[1,2]{0,4}"},
    {21,
     "x = f32[1,2]{0,4}; s = f32[2]{2,3}; "
     "y = GroupNormalization(x, s, s) num_groups=1 epsilon=0.0",
     "f32[1,2]{0,6}"},
    {15,
     "x = f32[1,2,2]{0,4,9,1}; s = f32[2]{2,3}; b = f32[2]{10,20}; v = f32[2]{4,1}; "
     "y = BatchNormalization(x, s, b, s, v) epsilon=0.0",
     "f32[1,2,2]{8,12,38,14}"},
    {15,
     "x = f32[1,2,2]{0,4,9,1}; s = f32[2]{2,3}; b = f32[2]{10,20}; "
     "y,m,v = BatchNormalization(x, s, b, b, s) epsilon=0.0 training_mode=1 momentum=0.5",
     "f32[1,2,2]{8,12,23,17} f32[2]{6,12.5} f32[2]{3,9.5}"},
    {7,
     "x = f32[1,1,2]{3,8}; p = f32[1,2]{1,4}; "
     "y = BatchNormalization(x, p, p, p, p) epsilon=0.0 spatial=0",
     "f32[1,1,2]{3,12}"},
    {13, "x = f32[2]{0,4}; y = MeanVarianceNormalization(x) axes=[0]", "f32[2]{-1,1}"},
    {22, "x = f32[2,2]{0,0,-1,3}; y = LpNormalization(x) p=1", "f32[2,2]{0,0,-0.25,0.75}"},
    {13,
     "x = f32[2,2]{1,-2,3,4}; c = f32[2]{2,4}; "
     "y = Gemm(x, x, c) transA=1 alpha=2.0 beta=0.5",
     "f32[2,2]{21,22,21,42}"},
    {13, "x = i32[1,2]{3,4}; y = Gemm(x, x) transB=1", "i32[1,1]{25}"},
    {13, "x = f32[2,2]{1,-2,3,4}; y = MatMul(x, x)", "f32[2,2]{-5,-10,15,10}"},
    {13,
     "a = i8[4]{7,-7,7,-6}; b = i8[4]{3,3,-3,3}; m = Mod(a, b); f = Mod(a, b) fmod=1; "
     "q = Div(a, b); return m f q",
     "i8[4]{1,2,-2,0} i8[4]{1,-1,1,0} i8[4]{2,-2,-2,-2}"},
    {13, "a = f64[2]{1e300,-5.5}; b = f64[]{7}; y = Mod(a, b) fmod=1", "f64[2]{1,-5.5}"},
    {15, "i = i32[]{9}; f = f32[]{0.5}; a = Pow(i, f); b = Pow(f, i); return a b",
     "i32[]{3} f32[]{0.001953125}"},
    {13,
     "x = f32[2,2]{1,-2,3,4}; z = f32[]{0}; a = Min(x, z, x); b = Max(x); c = Sum(x, x, x); "
     "d = Mean(x, z); return a b c d",
     "f32[2,2]{0,-2,0,0} f32[2,2]{1,-2,3,4} f32[2,2]{3,-6,9,12} f32[2,2]{0.5,-1,1.5,2}"},
    {10, "x = f32[2,2]{1,-2,3,4}; y = Clip(x) max=2.0", "f32[2,2]{1,-2,2,2}"},
    {13,
     "x = f32[2,2]{1,-2,3,4}; l = f32[]{3}; h = f32[]{0}; a = Clip(x, l, h); "
     "b = Clip(x, _, h); return a b",
     "f32[2,2]{0,0,0,0} f32[2,2]{0,-2,0,0}"},
    {20,
     "x = f32[3]{-inf,inf,nan}; a = IsInf(x) detect_negative=0; b = IsNaN(x); "
     "c = Xor(a, b); y = Cast(c) to=2",
     "u8[3]{0,1,1}"},
    {19, "x = f32[]{-2.75}; i = i16[]{0}; y = CastLike(x, i) saturate=0", "i16[]{-2}"},
    {22,
     "x = f32[2]{-inf,2}; a = Elu(x) alpha=2.0; b = Selu(x) alpha=2.0 gamma=3.0; "
     "c = HardSigmoid(x) alpha=0.125; return a b c",
     "f32[2]{-2,2} f32[2]{-6,6} f32[2]{0,0.75}"},
    {24,
     "x = f32[2]{-3,3}; a = Softsign(x); b = PRelu(x, x); c = LeakyRelu(x) alpha=0.5; "
     "d = Swish(x) alpha=0.0; return a b c d",
     "f32[2]{-0.75,0.75} f32[2]{9,3} f32[2]{-1.5,3} f32[2]{-1.5,1.5}"},
    {20,
     "x = f32[]{100}; a = HardSwish(x); b = Mish(x); c = Gelu(x) approximate=tanh; "
     "d = Erf(x); return a b c d",
     "f32[]{100} f32[]{100} f32[]{100} f32[]{1}"},
    {13,
     "a = Constant() value_ints=[1,2]; b = ConstantOfShape(a) value=i8[1]{7}; c = Size(b); "
     "d = Constant() value_float=0.5; return b c d",
     "i8[1,2]{7,7} i64[]{2} f32[]{0.5}"},
    {15,
     "x = f32[1,2,3]{0}; a = Shape(x) start=-2 end=9; b = Shape(x) start=2 end=1; "
     "return a b",
     "i64[2]{2,3} i64[0]{}"},
    {11, "a = f32[]{1}; b = f32[]{0}; d = f32[]{-0.375}; y = Range(a, b, d)",
     "f32[3]{1,0.625,0.25}"},
    {14,
     "x = f32[2,0]{}; s = i64[2]{0,0}; a = Reshape(x, s); b = Reshape(x, s) allowzero=1; "
     "return a b",
     "f32[2,0]{} f32[0,0]{}"},
    {11,
     "x = f32[2,2]{1,-2,3,4}; a = Transpose(x); b = Flatten(a) axis=2; c = Squeeze(b); "
     "y = Unsqueeze(c) axes=[-1,0]",
     "f32[1,4,1]{1,3,-2,4}"},
    {13, "x = f32[2,1]{1,2}; s = i64[3]{1,1,2}; e = Expand(x, s); y = Concat(e, e) axis=-1",
     "f32[1,2,4]{1,1,1,1,2,2,2,2}"},
    {11, "x = i8[5]{0,1,2,3,4}; a,b = Split(x) split=[1,4]", "i8[1]{0} i8[4]{1,2,3,4}"},
    {18, "x = i8[5]{0,1,2,3,4}; a,_,c = Split(x) num_outputs=3", "i8[2]{0,1} i8[1]{4}"},
    {9, "x = i8[5]{0,1,2,3,4}; y = Slice(x) starts=[-2] ends=[1000]", "i8[2]{3,4}"},
    {13,
     "x = i8[5]{0,1,2,3,4}; s = i64[1]{-9}; e = i64[1]{-9223372036854775808}; "
     "k = i64[1]{-1}; a = Slice(x, k, e, _, k); b = Slice(x, s, e, _, k); return a b",
     "i8[5]{4,3,2,1,0} i8[1]{0}"},
    {13,
     "x = f32[2,2]{1,-2,3,4}; i = i64[]{-1}; j = i32[2]{1,1}; a = Gather(x, i) axis=1; "
     "b = Gather(x, j); return a b",
     "f32[2]{-2,4} f32[2,2]{3,4,3,4}"},
    {13, "x = f32[2,2]{1,-2,3,4}; i = i64[1,3]{1,0,-1}; y = GatherElements(x, i) axis=1",
     "f32[1,3]{-2,1,-2}"},
    {14,
     "x = f32[2,2]{1,-2,3,4}; k = i64[]{-1}; a = Trilu(x); b = Trilu(x, k) upper=0; "
     "return a b",
     "f32[2,2]{1,-2,0,4} f32[2,2]{0,0,3,0}"},
    // Nothing rounds or overflows on the way to a result that the dtype holds.
    {13, "a = f16[2]{2048,60000}; b = f16[2]{1,60000}; c = f16[2]{1,-60000}; y = Sum(a, b, c)",
     "f16[2]{2050,60000}"},
    {13, "a = bf16[]{256}; b = bf16[]{1}; y = Sum(a, b, b)", "bf16[]{258}"},
    {15, "x = f32[3]{-1,-2,-0.5}; n = i32[]{16777217}; y = Pow(x, n)", "f32[3]{-1,-inf,-0}"},
    {15, "x = f16[]{-1}; n = u64[2]{18446744073709551615,9223372036854775806}; y = Pow(x, n)",
     "f16[2]{-1,1}"},
    {15, "x = f64[3]{-1,-2,-0.5}; n = i64[]{-9007199254740993}; y = Pow(x, n)",
     "f64[3]{-1,-0,-inf}"},
    {15, "x = f32[]{0.99999994}; n = i64[]{1073741887}; y = Pow(x, n)", "f32[]{1.6038018e-28}"},
    {15, "x = i32[4]{2147483647,-1,1,3}; n = i32[4]{-2,-3,-2,2}; y = Pow(x, n)",
     "i32[4]{0,-1,1,9}"},
    {15, "x = i64[4]{94906267,9,3,-1}; e = f32[4]{2,0.5,50,inf}; y = Pow(x, e)",
     "i64[4]{9007199515875289,3,9223372036854775807,1}"},
    {13,
     "x = i64[1,1]{9007199254740993}; one = i64[1,1]{1}; a = Gemm(x, one, one) beta=0.0; "
     "b = Gemm(x, one, x) alpha=2.0 beta=-3.0; return a b",
     "i64[1,1]{9007199254740993} i64[1,1]{-9007199254740993}"},
    {13,
     "x = i32[1,1]{65536}; c = i32[]{2147483647}; a = Gemm(x, x) alpha=0.25; "
     "b = Gemm(x, x, c) beta=-2.0; return a b",
     "i32[1,1]{1073741824} i32[1,1]{2}"},
    {13, "x = u64[1,1]{4294967296}; y = Gemm(x, x) alpha=0.25", "u64[1,1]{4611686018427387904}"},
    {15,
     "x = f32[1,1]{16777216}; s = f32[1]{1}; b = f32[1]{0}; m = f64[1]{16777215.5}; "
     "v = f64[1]{0.25}; y = BatchNormalization(x, s, b, m, v) epsilon=0.0",
     "f32[1,1]{1}"},
    {15,
     "x = f16[2,1]{0,4}; s = f16[1]{1}; p = f64[1]{16777217}; "
     "y,m,v = BatchNormalization(x, s, s, p, p) epsilon=0.0 training_mode=1 momentum=0.5",
     "f16[2,1]{0,2} f64[1]{8388609.5} f64[1]{8388610.5}"},
    {17,
     "x = f32[2]{16777216,16777218}; s = f32[2]{1}; "
     "y,m,r = LayerNormalization(x, s) epsilon=0.0 stash_type=11",
     "f32[2]{-1,1} f64[1]{16777217} f64[1]{1}"},
    {11, "a = f32[]{0.1}; b = f32[]{1.1}; d = f32[]{0.5}; y = Range(a, b, d)", "f32[2]{0.1,0.6}"},
    {11, "a = f32[]{-3e38}; b = f32[]{3.2e38}; d = f32[]{3e38}; y = Range(a, b, d)",
     "f32[3]{-3e+38,0,3e+38}"},
    {11,
     "a = i64[]{-9223372036854775808}; b = i64[]{9223372036854775807}; y = Range(a, b, b); "
     "z = Range(b, a, a); return y z",
     "i64[3]{-9223372036854775808,-1,9223372036854775806} i64[2]{9223372036854775807,-1}"},
    {27,
     "a = f16[]{-0.00000006}; b = f16[]{4}; y = Range(a, b, b); "
     "z = Range(a, b, b) stash_type=11; s = Size(y); t = Size(z); return s t",
     "i64[]{1} i64[]{2}"},
    {13,
     "x = f16[3]{2048,1,1}; s = ReduceSum(x); n = Cast(s) to=7; c = ConstantOfShape(n); "
     "y = Size(c)",
     "i64[]{2050}"},
    {9,
     "x = f32[1,1]{3}; s = f32[1]{1}; m = f32[1]{1}; v = f32[1]{4}; y,_,_ = BatchNormalization(x, "
     "s, s, m, v) epsilon=0.0; return y",
     "f32[1,1]{2}"},
    {11,
     "x = f32[1,1,4]{1,2,3,4}; w = f32[1,1,2]{1,10}; b = f32[1]{0.5}; y = Conv(x, w, b) pads=[1,0] "
     "strides=[2]",
     "f32[1,1,2]{10.5,32.5}"},
    {11, "x = f32[1,1,2]{1,2}; w = f32[1,1,3]{1,10,100}; y = ConvTranspose(x, w) strides=[2]",
     "f32[1,1,5]{1,10,102,20,200}"},
    {11,
     "x = f32[1,1,1]{2}; w = f32[1,1,2]{1,10}; y = ConvTranspose(x, w) strides=[2] "
     "output_shape=[3]",
     "f32[1,1,3]{2,20,0}"},
    {12, "x = f32[1,1,3]{1,5,2}; a,b = MaxPool(x) kernel_shape=[2] strides=[2] ceil_mode=1",
     "f32[1,1,2]{5,2} i64[1,1,2]{1,2}"},
    {11, "x = f32[1,1,2]{2,4}; y = AveragePool(x) kernel_shape=[2] pads=[1,0] count_include_pad=1",
     "f32[1,1,2]{1,3}"},
    {10, "x = f32[3]{1,2,3}; y = Pad(x) pads=[-1,2] value=9.0", "f32[4]{2,3,9,9}"},
    {19, "x = f32[3]{1,2,3}; p = i64[2]{1,1}; y = Pad(x, p) mode=wrap", "f32[5]{3,1,2,3,1}"},
    {10, "x = f32[2]{0,4}; s = f32[1]{2}; y = Resize(x, s) mode=linear", "f32[4]{0,2,4,4}"},
    {13, "x = f32[2]{0,4}; s = f32[1]{2}; y = Resize(x, _, s) mode=linear", "f32[4]{0,1,3,4}"},
    {9, "x = f32[2]{1,4}; s = f32[1]{2}; y = Upsample(x, s)", "f32[4]{1,1,4,4}"},
    {13, "x = i8[1,2]{1,2}; r = i64[2]{2,2}; y = Tile(x, r)", "i8[2,4]{1,2,1,2,1,2,1,2}"},
    {13,
     "x = i8[1,4,1,1]{1,2,3,4}; s = DepthToSpace(x) blocksize=2; y = SpaceToDepth(s) blocksize=2; "
     "return s y",
     "i8[1,1,2,2]{1,2,3,4} i8[1,4,1,1]{1,2,3,4}"},
    {14, "x = i32[3]{1,2,3}; a = i32[]{0}; y = CumSum(x, a) exclusive=1 reverse=1",
     "i32[3]{5,3,0}"},
    {9, "x = f32[3]{1,3,2}; a,b = TopK(x) k=2", "f32[2]{3,2} i64[2]{1,2}"},
    {13, "x = i8[2,2]{1,2,3,4}; i = i64[2,1]{1,-2}; y = GatherND(x, i) batch_dims=1", "i8[2]{2,3}"},
    {13, "x = i8[2,2]{1,2,3,4}; i = i64[1,2]{1,0}; u = i8[1]{9}; y = ScatterND(x, i, u)",
     "i8[2,2]{1,2,9,4}"},
    {18,
     "x = i8[2,2]{1,2,3,4}; i = i64[2,1]{1,1}; u = i8[2,1]{2,5}; y = ScatterElements(x, i, u) "
     "reduction=mul",
     "i8[2,2]{1,2,30,4}"},
    {11, "i = i64[3]{0,-1,5}; d = f32[]{2}; v = i8[2]{3,7}; y = OneHot(i, d, v)",
     "i8[3,2]{7,3,3,7,3,3}"},
    {23, "q = f32[1,1,2,1]{0}; v = f32[1,1,2,1]{2,4}; y = Attention(q, q, v) is_causal=1",
     "f32[1,1,2,1]{2,3}"},
    {23,
     "x = f32[1,1,1,2]{1,2}; c = f32[1,1,1]{0}; s = f32[1,1,1]{1}; y = RotaryEmbedding(x, c, s)",
     "f32[1,1,1,2]{-2,1}"},
    {13,
     "x = f32[2,2]{-1,-2,-3,-4}; t = i64[2]{1,9}; y = NegativeLogLikelihoodLoss(x, t) "
     "ignore_index=9",
     "f32[]{2}"},
    {13, "x = f32[3]{-9,1,5}; s = f32[]{2}; z = u8[]{1}; y = QuantizeLinear(x, s, z)",
     "u8[3]{0,1,3}"},
    {11, "x = f32[2]{0}; a,b,c = DynamicQuantizeLinear(x)", "u8[2]{0,0} f32[]{1} u8[]{0}"},
    {13, "x = f32[1,3,1]{1,2,2}; y = LRN(x) size=3 alpha=3.0 beta=1.0 bias=0.0",
     "f32[1,3,1]{0.2,0.22222222,0.25}"},
    {24,
     "q = f32[1,1,1,1]{0}; v = f32[1,1,3,1]{2,4,9}; n = i64[1]{2}; y = Attention(q, v, v, _, _, _, "
     "n) is_causal=1",
     "f32[1,1,1,1]{3}"},
});

}  // namespace smelt

#endif  // SMELT_TESTS_FRONTENDS_ONNX_TEXT_MEANINGS_H_
