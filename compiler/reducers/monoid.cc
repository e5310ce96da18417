#include <complex>
#include <functional>
#include <limits>

#include "compiler/maths/elementwise.h"
#include "compiler/reducers/kinds.h"
#include "ir/graph.h"

namespace smelt {
namespace {

using loops::Value;

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

struct Monoid {
  // Of the state. Elements are cast to it, by way of bool if `of_truths`.
  DType dtype;
  Scalar identity;
  std::function<Element(const Element&, const Element&)> combine;
  int64_t block_steps = kAccurateBlockSteps;
  bool of_truths = false;
};

class MonoidReducer final : public Reducer {
 public:
  MonoidReducer(Monoid monoid, DType result)
      : Reducer({Parts(monoid), Parts(monoid), monoid.block_steps}),
        monoid_(std::move(monoid)),
        result_(result) {}

  State Update(const State& narrow, const Item& item) const override {
    const Element element =
        monoid_.of_truths ? CastElement(item.element, DType::kBool) : item.element;
    return Merge(narrow, CastElement(element, monoid_.dtype).parts);
  }

  State Merge(const State& a, const State& b) const override {
    return monoid_.combine({monoid_.dtype, a}, {monoid_.dtype, b}).parts;
  }

  Results Finish(const State& wide, Value /*count*/) const override {
    return {CastElement({monoid_.dtype, wide}, result_)};
  }

 private:
  static std::vector<StatePart> Parts(const Monoid& monoid) {
    if (!IsComplex(monoid.dtype)) return {{RegisterType(monoid.dtype), monoid.identity}};
    const auto identity = std::get<std::complex<double>>(Cast(monoid.identity, monoid.dtype));
    return {{RealPart(monoid.dtype), identity.real()}, {RealPart(monoid.dtype), identity.imag()}};
  }

  Monoid monoid_;
  DType result_;
};

Monoid Extremum(DType dtype, bool greatest) {
  const auto combine = [greatest](const Element& a, const Element& b) -> Element {
    const Value extreme = greatest ? Max(b.value(), a.value()) : Min(b.value(), a.value());
    if (!IsFloat(a.dtype)) return {a.dtype, {extreme}};
    // A NaN in `a` stays, and only one in `b` needs a test. That is off the chain through `a`.
    // It gets the sign that later elements leave alone.
    return {a.dtype, {Select(IsNan(b.value()), greatest ? kNan : -kNan, extreme)}};
  };
  return {dtype, Extreme(dtype, !greatest), combine, kExactBlockSteps};
}

// A truth is kept as an integer of the element's width, so that it stays in the element's lane.
Monoid Truth(DType element, bool is_any) {
  const DType dtype = *FindDType(DTypeKind::kUnsigned, ByteSize(ComputeType(RealPart(element))));
  const auto combine = [is_any](const Element& a, const Element& b) -> Element {
    return {a.dtype, {is_any ? a.value() | b.value() : a.value() & b.value()}};
  };
  return {dtype, is_any ? 0.0 : 1.0, combine, kExactBlockSteps, /*of_truths=*/true};
}

Monoid Product(const Reduction& reduction) {
  DType dtype = reduction.dtype;
  if (IsFloat(dtype)) dtype = FloatAccumulator(reduction);
  if (IsComplex(dtype))
    dtype = *FindDType(DTypeKind::kComplex, 2 * ByteSize(FloatAccumulator(reduction)));
  return {dtype, 1.0, [](const Element& a, const Element& b) {
            return EmitElementOp(ElementOp::kMul, {}, {a, b});
          }};
}

Element Apply(const Graph& combine, const Element& a, const Element& b) {
  std::vector<Element> values(combine.size());
  for (size_t input = 0; input < 2; ++input) {
    const NodeId id = combine.inputs[input].node;
    values[id] = CastElement(input == 0 ? a : b, combine[id].type.dtype);
  }
  for (NodeId id = 0; id < combine.size(); ++id) {
    const Node& node = combine[id];
    if (node.op == OpKind::kConstant) {
      values[id] = ConstantElement(a.value().builder(), node.type.dtype,
                                   node.attributes.Get<Tensor>(Attr::kValue).Get(0));
    } else if (node.op.kind() == OpKind::kElementwise) {
      std::vector<Element> operands;
      for (NodeId operand : node.operands) operands.push_back(values[operand]);
      values[id] = EmitElementOp(node.op.element_op(), node.attributes, operands);
    }
  }
  Element result = CastElement(values[combine.outputs.front().node], a.dtype);
  for (Value& part : result.parts) part = Splat(part, a.value().lanes());
  return result;
}

Monoid MonoidOf(const Reduction& reduction) {
  const ReduceKind kind = reduction.kind;
  if (kind == ReduceKind::kProd) return Product(reduction);
  if (kind == ReduceKind::kCustom) {
    const Subgraph combine = reduction.attributes.Get<Subgraph>(Attr::kCombine);
    return {reduction.dtype == DType::kBool ? DType::kU8 : reduction.dtype,
            reduction.attributes.Get<Scalar>(Attr::kIdentity),
            [combine](const Element& a, const Element& b) { return Apply(*combine, a, b); }};
  }
  const bool greatest = kind == ReduceKind::kMax || kind == ReduceKind::kAny;
  return reduction.dtype == DType::kBool ? Truth(reduction.element_dtype, greatest)
                                         : Extremum(reduction.dtype, greatest);
}

}  // namespace

std::unique_ptr<Reducer> MakeMonoidReducer(const Reduction& reduction) {
  return std::make_unique<MonoidReducer>(MonoidOf(reduction), reduction.dtype);
}

}  // namespace smelt
