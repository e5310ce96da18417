#include "frontends/onnx/operators/operators.h"
#include "frontends/onnx/operators/sliding.h"
#include "ir/rewrite/formula.h"
#include "ir/shapes/axes.h"
#include "ir/types/status.h"
#include "ir/types/text.h"

namespace smelt::onnx_import {
namespace {

using namespace formula;  // NOLINT(google-build-using-namespace): these files are formulae.
using enum ElementOp;

// As [batch, head, token, feature]. With 3 axes, the attribute `heads` says how many there are.
absl::StatusOr<NodeRef> ByHeads(Call& call, NodeRef x, const std::string& heads) {
  const int64_t count = call.Integer(heads, 0);
  if (x.rank() == 4) return x;
  if (x.rank() != 3 || count < 1)
    return UserError("expected 4 axes, or 3 and a positive ", Quoted(heads), "; found ",
                     ToString(x.node().type));
  return formula::Transpose(Regrouped(x, 2, 3, {count, x.shape()[2] / count}), {0, 2, 1, 3});
}

// The reverse, if the node's first input has 3 axes.
NodeRef AsFirstInput(Call& call, NodeRef x) {
  x = CastTo(x, call.input(0).dtype());
  if (call.input(0).rank() == 4) return x;
  return Regrouped(formula::Transpose(x, {0, 2, 1, 3}), 2, 4, {x.shape()[1] * x.shape()[3]});
}

// Several heads of `a` may share one of `b`.
NodeRef ProductByHeads(NodeRef a, NodeRef b) {
  const Dim heads = a.shape()[1];
  const Dim groups = b.shape()[1];
  if (heads == groups) return a.maker().Add(Composite::kMatmul, {a, b});
  const NodeRef grouped = Regrouped(a, 1, 2, {groups, heads / groups});
  return Regrouped(a.maker().Add(Composite::kMatmul, {grouped, Unsqueeze(b, {2})}), 1, 3, {heads});
}

// Adds a mask of floats to `scores`, and gives the keys that the other masks let each query see.
std::optional<NodeRef> ApplyMasks(Call& call, NodeRef& scores, const Dim& past) {
  Emitter& emitter = call.emitter();
  const Shape shape = scores.shape();
  std::optional<NodeRef> is_seen;
  const auto require = [&](NodeRef condition) {
    is_seen = is_seen ? Apply(kAnd, *is_seen, condition) : condition;
  };
  if (std::optional<NodeRef> mask = call.optional_input(3)) {
    const bool is_bool = mask->dtype() == DType::kBool;
    if (!is_bool) mask = CastTo(*mask, scores.dtype());
    // From opset 24, a mask that is too short hides the last keys.
    if (call.opset() >= 24 && mask->rank() > 0 && mask->shape().back() != 1) {
      const Dim lacking = Max(shape[3] - mask->shape().back(), 0);
      const NodeRef padded = PadOrCut(*mask, mask->rank() - 1, 0, lacking,
                                      {{Attr::kFill, Scalar(is_bool ? 0 : -kInfinity)}});
      mask = Regrouped(padded, mask->rank() - 1, mask->rank(), {shape[3]});
    }
    mask = emitter.Stretched(*mask, shape);
    if (is_bool) require(*mask);
    if (!is_bool) scores = scores + BroadcastTo(*mask, shape);
  }
  const NodeRef keys = Positions(emitter, shape, 3);
  std::optional<NodeRef> lengths = call.optional_input(6);
  if (lengths) {
    lengths = Reshape(*lengths, Line(4, 0, shape[0]));
    require(Apply(kLt, keys, *lengths));
  }
  if (call.Flag("is_causal", false)) {
    // In a cache that is kept outside, the queries are the last of the keys that count.
    const NodeRef first = lengths ? *lengths - Size(emitter, shape[2], DType::kI64)
                                  : Size(emitter, past, DType::kI64);
    require(Apply(kLe, keys, Positions(emitter, shape, 2) + first));
  }
  return is_seen;
}

Outputs Attention(Call& call) {
  SMELT_ASSIGN_OR_RETURN(NodeRef queries, ByHeads(call, call.input(0), "q_num_heads"));
  NodeRefs cache;
  for (const int position : {1, 2}) {
    SMELT_ASSIGN_OR_RETURN(const NodeRef fresh,
                           ByHeads(call, call.input(position), "kv_num_heads"));
    const std::optional<NodeRef> past = call.optional_input(position + 3);
    cache.push_back(past ? formula::Concat({*past, fresh}, 2) : fresh);
  }
  const std::optional<NodeRef> past = call.optional_input(4);
  const bool is_f64 = call.Integer("softmax_precision", 0) == onnx::TensorProto::DOUBLE;
  queries = Widen(queries);
  const auto* given = call.Find("scale", onnx::AttributeProto::FLOAT);
  const NodeRef scale =
      given != nullptr ? Number(queries, given->f())
                       : Apply(kRsqrt, Size(call.emitter(), queries.shape()[3], queries.dtype()));
  NodeRef scores =
      ProductByHeads(queries, formula::Transpose(Widen(cache[0]), {0, 1, 3, 2})) * scale;

  // What "qk_matmul_output_mode" picks from.
  NodeRefs steps = {scores};
  if (const double cap = call.Float("softcap", 0); cap > 0)
    scores = Apply(kTanh, Apply(kDiv, scores, cap)) * cap;
  steps.push_back(scores);
  const std::optional<NodeRef> is_seen = ApplyMasks(call, scores, past ? past->shape()[2] : 0);
  steps.push_back(Where(is_seen, scores, -kInfinity));
  NodeRefs operands = {is_f64 ? CastTo(scores, DType::kF64) : scores};
  if (is_seen) operands.push_back(*is_seen);
  steps.push_back(call.emitter().Add(Composite::kSoftmax, operands));

  const int64_t mode = call.Integer("qk_matmul_output_mode", 0);
  if (mode < 0 || mode >= std::ssize(steps))
    return UserError(R"("qk_matmul_output_mode" must be from 0 to 3; found )", mode);
  const NodeRef values = Widen(cache[1]);
  const NodeRef y =
      AsFirstInput(call, ProductByHeads(CastTo(steps.back(), values.dtype()), values));
  return NodeRefs{y, cache[0], cache[1], CastTo(steps[mode], y.dtype())};
}

Outputs RotaryEmbedding(Call& call) {
  SMELT_ASSIGN_OR_RETURN(NodeRef x, ByHeads(call, call.input(0), "num_heads"));
  x = Widen(x);
  const Dim features = x.shape()[3];
  const int64_t given = call.Integer("rotary_embedding_dim", 0);
  const Dim half = (given == 0 ? features : given) / 2;
  NodeRefs tables;
  for (const int position : {1, 2}) {
    const std::optional<NodeRef> ids = call.optional_input(3);
    const NodeRef table = ids ? Take(call.input(position), *ids, 0) : call.input(position);
    if (table.rank() != 3)
      return UserError("expected an angle for each batch, token and pair; found ",
                       ToString(table.node().type));
    tables.push_back(Unsqueeze(Widen(Exactly(table, 2, 0, half)), {1}));
  }
  const NodeRef cosine = tables[0];
  const NodeRef sine = tables[1];

  const bool interleaves = call.Flag("interleaved", false);
  const int64_t axis = interleaves ? 4 : 3;
  const NodeRef pairs =
      Regrouped(Exactly(x, 3, 0, 2 * half), 3, 4, interleaves ? Shape{half, 2} : Shape{2, half});
  const NodeRef a = Picked(pairs, axis, 0);
  const NodeRef b = Picked(pairs, axis, 1);
  const NodeRefs products = {a * cosine, b * sine, a * sine, b * cosine};
  NodeRefs parts = {products[0] - products[1], products[2] + products[3]};
  if (interleaves)
    parts = {Regrouped(formula::Concat({Unsqueeze(parts[0], {4}), Unsqueeze(parts[1], {4})}, 4), 3,
                       5, {2 * half})};
  if (features != 2 * half) parts.push_back(Between(x, 3, 2 * half, features));
  return One(AsFirstInput(call, Reshape(formula::Concat(parts, 3), x.shape())));
}

}  // namespace

std::vector<Operator> AttentionOperators() {
  return {
      {"Attention", 3, 7, Attention},
      {"RotaryEmbedding", 3, 4, RotaryEmbedding},
  };
}

}  // namespace smelt::onnx_import
