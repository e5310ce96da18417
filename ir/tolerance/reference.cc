#include "ir/tolerance/reference.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "absl/strings/str_cat.h"
#include "ir/interpreter/cursor.h"
#include "ir/interpreter/evaluate.h"
#include "ir/interpreter/in_order.h"
#include "ir/interpreter/interpreter.h"
#include "ir/interpreter/lines.h"
#include "ir/shapes/axes.h"
#include "ir/tolerance/dense.h"
#include "ir/tolerance/product.h"
#include "ir/tolerance/radii.h"
#include "ir/types/status.h"

namespace smelt {
namespace {

Tensor Uniform(const Extents& shape, double radius) {
  return Tensor::Filled(DType::kF64, shape, radius);
}

class BallCursor {
 public:
  explicit BallCursor(const Reference& reference)
      : values_(reference.value), radii_(reference.radius) {}
  Ball Read() { return {values_.Read(), ToDouble(radii_.Read())}; }

 private:
  ElementCursor values_;
  ElementCursor radii_;
};

Reference Broadcast(const Reference& reference, const Extents& shape) {
  return {BroadcastView(reference.value, shape), BroadcastView(reference.radius, shape)};
}

Reference Transposed(const Reference& reference, const Axes& perm) {
  return {TransposedView(reference.value, perm), TransposedView(reference.radius, perm)};
}

bool AnyOf(const Reference& reference, absl::FunctionRef<bool(const Ball&)> test) {
  BallCursor cursor(reference);
  for (int64_t left = reference.value.size(); left > 0; --left) {
    if (test(cursor.Read())) return true;
  }
  return false;
}

// A radius that reaches beyond the dtype's range is unknown, as the value may then overflow.
absl::StatusOr<Tensor> RadiiOf(const Tensor& value,
                               absl::FunctionRef<double(const Scalar&)> radius_of) {
  SMELT_ASSIGN_OR_RETURN(Tensor radii, Tensor::Allocate(DType::kF64, value.shape));
  const double largest = Precision::Of(value.dtype).largest;
  ElementCursor results(value);
  ElementCursor out(radii);
  for (int64_t left = value.size(); left > 0; --left) {
    const Ball result{results.Read()};
    const double radius = radius_of(result.value);
    out.Write(radius == 0 || result.magnitude() + radius < largest ? radius : kUnknown);
  }
  return radii;
}

absl::StatusOr<Tensor> ElementwiseRadii(const Node& node, const std::vector<Reference>& operands,
                                        const Tensor& value) {
  std::vector<BallCursor> cursors;
  for (const Reference& operand : operands) cursors.emplace_back(Broadcast(operand, value.shape));
  std::vector<Ball> balls(cursors.size());
  return RadiiOf(value, [&](const Scalar& result) {
    for (int i = 0; i < cursors.size(); ++i) balls[i] = cursors[i].Read();
    return ElementRadius(node, operands.back().value.dtype, balls, result);
  });
}

// Whether the elements are exact, and so few and coarse that f32 holds any sum of them. It looks at
// the whole tensor because a later sum may merge with this one.
bool SumsExactly(const Reference& data) {
  constexpr double kStepsPerUnit = 64;
  double steps = 0;
  return !AnyOf(data, [&](const Ball& x) {
    const std::complex<double> scaled = x.complex() * kStepsPerUnit;
    steps += std::abs(scaled);
    return x.radius > 0 || !(steps < 0x1p24) || scaled.real() != std::trunc(scaled.real()) ||
           scaled.imag() != std::trunc(scaled.imag());
  });
}

absl::StatusOr<Tensor> ReductionRadii(const Node& node, const std::vector<Reference>& operands,
                                      const Tensor& value) {
  const Reference& data = operands.front();
  const Axes& axes = node.attributes.Get<Axes>(Attr::kAxes);
  Axes order = OtherAxes(axes, data.value.rank());
  order.insert(order.end(), axes.begin(), axes.end());
  const Reference everything = {Uniform({}, 1), Uniform({}, 0)};
  const Reference& mask = operands.size() > 1 ? operands[1] : everything;
  BallCursor elements(Transposed(data, order));
  BallCursor chosen(Transposed(Broadcast(mask, data.value.shape), order));
  ReducedGroup group{.sums_exactly = node.op == ReduceKind::kSum && SumsExactly(data)};
  return RadiiOf(value, [&](const Scalar& result) {
    group.elements.clear();
    group.positions.clear();
    bool mask_is_known = true;
    const int64_t size = data.value.size() / value.size();
    for (int64_t position = 0; position < size; ++position) {
      const Ball element = elements.Read();
      const Ball is_in = chosen.Read();
      mask_is_known = mask_is_known && is_in.radius == 0;
      if (is_in.magnitude() == 0) continue;
      group.elements.push_back(element);
      group.positions.push_back(position);
    }
    return mask_is_known ? ReductionRadius(node, group, result) : kUnknown;
  });
}

// What each update may add to the error of a scatter, which adds in order.
absl::StatusOr<Tensor> UpdateErrors(const Node& node, const Reference& updates) {
  const auto count =
      static_cast<double>(updates.value.shape[node.attributes.Get<int64_t>(Attr::kAxis)]);
  const Precision precision = Precision::Of(node.type.dtype);
  BallCursor cursor(updates);
  return RadiiOf(updates.value, [&](const Scalar&) {
    const Ball x = cursor.Read();
    const double size = x.magnitude() + x.radius;
    return size * count < precision.largest ? x.radius + precision.Ulps(count, size) : kUnknown;
  });
}

absl::StatusOr<Tensor> ScanRadii(const Node& node, const Reference& x, const Tensor& value) {
  SMELT_ASSIGN_OR_RETURN(Tensor radii, Tensor::Allocate(DType::kF64, value.shape));
  if (value.size() == 0) return radii;
  const auto axis = node.attributes.Get<int64_t>(Attr::kAxis);
  const int64_t length = value.shape[axis];
  BallCursor elements({ScannedLines(node, x.value), ScannedLines(node, x.radius)});
  ElementCursor results(ScannedLines(node, value));
  ElementCursor out(ScannedLines(node, radii));
  const Node reduction{.op = ReductionOf(node.op), .type = node.type};
  for (int64_t lines = value.size() / length; lines > 0; --lines) {
    RunningErrors errors;
    for (int64_t i = 0; i < length; ++i) {
      errors.Take(elements.Read());
      const Ball result{results.Read()};
      const double radius = RunningRadius(reduction, errors, result.value);
      out.Write(radius == 0 || result.magnitude() + radius < Precision::Of(value.dtype).largest
                    ? radius
                    : kUnknown);
    }
  }
  return radii;
}

// No place of an order moves further than some element does. But then any index may change.
absl::StatusOr<Tensor> SortRadii(const Graph& graph, const Node& node, const Reference& x,
                                 const Tensor& value, const SymbolValues& symbols) {
  const auto axis = node.attributes.Get<int64_t>(Attr::kAxis);
  const Node widest{.op = ReduceKind::kMax,
                    .attributes = {{Attr::kAxes, Axes{axis}}},
                    .type = {DType::kF64, ReducedShape(node.type.shape, {axis}, true)}};
  SMELT_ASSIGN_OR_RETURN(const Tensor of_lines, EvaluateNode(graph, widest, {x.radius}, symbols));
  ElementCursor cursor(BroadcastView(of_lines, value.shape));
  return RadiiOf(value, [&](const Scalar&) {
    const double radius = std::max(0.0, ToDouble(cursor.Read()));
    return radius > 0 && node.op == SortKind::kIndices ? kUnknown : radius;
  });
}

// An op that moves elements moves their radii the same way.
absl::StatusOr<Tensor> MovedRadii(const Graph& graph, Node node,
                                  const std::vector<Reference>& operands, const Tensor& value,
                                  const SymbolValues& symbols) {
  std::vector<Tensor> radii;
  for (int i = 0; i < operands.size(); ++i) {
    const bool indexes = RoleOf(node.op, i) == OperandRole::kIndices;
    if (indexes && AnyOf(operands[i], [](const Ball& index) { return index.radius > 0; })) {
      return Uniform(value.shape, kUnknown);
    }
    radii.push_back(indexes ? operands[i].value : operands[i].radius);
  }
  if (node.op == ScatterKind::kAdd && IsFloat(node.type.dtype)) {
    SMELT_ASSIGN_OR_RETURN(radii[0], UpdateErrors(node, operands[0]));
  }
  if (node.op.kind() == OpKind::kScatter) node.op = ScatterKind::kAdd;
  if (node.attributes.Has(Attr::kFill)) node.attributes.Set(Attr::kFill, Scalar(0.0));
  node.type.dtype = DType::kF64;
  return EvaluateNode(graph, node, radii, symbols);
}

absl::StatusOr<Tensor> NodeRadii(const Graph& graph, const Node& node,
                                 const std::vector<Reference>& operands, const Tensor& value,
                                 const SymbolValues& symbols) {
  if (operands.empty() || node.op == OpKind::kDim) return Uniform(value.shape, 0);
  if (node.op.kind() == OpKind::kElementwise) return ElementwiseRadii(node, operands, value);
  if (node.op.kind() == OpKind::kReduce) return ReductionRadii(node, operands, value);
  if (node.op.kind() == OpKind::kScan) return ScanRadii(node, operands[0], value);
  if (node.op.kind() == OpKind::kSort) return SortRadii(graph, node, operands[0], value, symbols);
  return MovedRadii(graph, node, operands, value, symbols);
}

absl::StatusOr<Reference> Evaluate(const Graph& graph, const Node& node,
                                   const std::vector<Reference>& operands,
                                   const SymbolValues& symbols) {
  std::vector<Tensor> values;
  for (const Reference& operand : operands) values.push_back(operand.value);
  SMELT_ASSIGN_OR_RETURN(const Tensor value, EvaluateNode(graph, node, values, symbols));
  SMELT_ASSIGN_OR_RETURN(const Tensor radii, NodeRadii(graph, node, operands, value, symbols));
  return Reference{value, radii};
}

// With fewer terms the interpreter is quick, and its radii are tighter.
constexpr int64_t kManyTerms = 1 << 16;

absl::StatusOr<Reference> EvaluateProduct(const Graph& graph, const Node& sum,
                                          const std::vector<Reference>& factors,
                                          const SymbolValues& symbols) {
  const Node& product = graph[sum.operands.front()];
  SMELT_ASSIGN_OR_RETURN(const Extents all, symbols.Evaluate(product.type.shape));
  SMELT_ASSIGN_OR_RETURN(const Extents shape, symbols.Evaluate(sum.type.shape));
  const Reference a = Broadcast(factors[0], all);
  if (a.value.size() < kManyTerms) {
    SMELT_ASSIGN_OR_RETURN(const Reference terms, Evaluate(graph, product, factors, symbols));
    return Evaluate(graph, sum, {terms}, symbols);
  }
  const Reference wide = fast::SumOfProducts(sum, a, Broadcast(factors[1], all), shape);
  SMELT_ASSIGN_OR_RETURN(const Tensor value, Tensor::Allocate(sum.type.dtype, shape));
  ElementCursor out(value);
  for (int64_t i = 0, size = value.size(); i < size; ++i)
    out.Write(Cast(fast::Elements(wide.value)[i], value.dtype));
  // Rounding has just moved the value too.
  const Precision precision = Precision::Of(value.dtype);
  const double* next = fast::Elements(wide.radius);
  SMELT_ASSIGN_OR_RETURN(const Tensor radii, RadiiOf(value, [&](const Scalar& result) {
                           return *next++ + precision.Ulps(1, Ball{result}.magnitude());
                         }));
  return Reference{value, radii};
}

// A kernel that also computes the value may use it unrounded, so an inexact one keeps a last place
// of doubt.
absl::StatusOr<Reference> Afresh(const Reference& own, const Tensor& found) {
  const DType part = RealPart(found.dtype);
  if (!IsFloat(part)) return Reference{found, Uniform(found.shape, 0)};
  const Precision precision = Precision::Of(found.dtype);
  ElementCursor radii(own.radius);
  SMELT_ASSIGN_OR_RETURN(const Tensor radius, RadiiOf(found, [&](const Scalar& value) {
                           return std::min(ToDouble(radii.Read()),
                                           precision.Ulps(1, Ball{value}.magnitude()));
                         }));
  return Reference{found, radius};
}

bool Agree(double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); }

bool IsWithin(const Ball& expected, const Scalar& actual) {
  if (expected.radius == kUnknown || expected.value == actual) return true;
  if (actual.index() < Scalar(0.0).index()) return false;
  const std::complex<double> a = expected.complex();
  const std::complex<double> b = Ball{actual}.complex();
  return (Agree(a.real(), b.real()) && Agree(a.imag(), b.imag())) ||
         std::abs(a - b) <= expected.radius;
}

bool HasSameBits(const Ball& expected, const Scalar& actual) {
  const auto same_sign = [](double a, double b) {
    return std::isnan(a) || std::signbit(a) == std::signbit(b);
  };
  const std::complex<double> a = expected.complex();
  const std::complex<double> b = Ball{actual}.complex();
  return IsWithin(expected, actual) && same_sign(a.real(), b.real()) &&
         same_sign(a.imag(), b.imag());
}

std::string FirstFailure(const Reference& expected, const TensorView& actual,
                         bool (*passes)(const Ball&, const Scalar&)) {
  if (expected.value.type() != actual.type()) {
    return absl::StrCat(ToString(actual.type()), " should be ", ToString(expected.value.type()));
  }
  BallCursor wanted(expected);
  ElementCursor found(actual);
  for (int64_t i = 0, size = actual.size(); i < size; ++i) {
    const Ball ball = wanted.Read();
    const Scalar element = found.Read();
    if (passes(ball, element)) continue;
    return absl::StrCat("element ", IndexText(actual.shape, i), " of ", ToString(actual.type()),
                        " is ", ToString(element, actual.dtype), "; it should be within ",
                        ball.radius, " of ", ToString(ball.value, actual.dtype));
  }
  return "";
}

}  // namespace

absl::StatusOr<std::vector<Reference>> References(const Graph& graph,
                                                  absl::Span<const TensorView> inputs) {
  SymbolValues symbols;
  SMELT_RETURN_IF_ERROR(symbols.Bind(SignatureOf(graph), inputs));
  SMELT_ASSIGN_OR_RETURN(const Graph primitives, ToPrimitives(graph));
  std::vector<Reference> references(primitives.size());
  for (int i = 0; i < inputs.size(); ++i) {
    references[primitives.inputs[i].node] = {{inputs[i]}, Uniform(inputs[i].shape, 0)};
  }
  SMELT_RETURN_IF_ERROR(EvaluateInOrder(
      primitives, references, [&](NodeId id, const std::vector<Reference>& operands) {
        return Evaluate(primitives, primitives[id], operands, symbols);
      }));
  std::vector<Reference> outputs;
  for (const GraphOutput& output : primitives.outputs) outputs.push_back(references[output.node]);
  return outputs;
}

absl::StatusOr<std::vector<Reference>> ReferencesBetweenCuts(const Graph& graph,
                                                             absl::Span<const TensorView> inputs,
                                                             absl::Span<const Tensor> found,
                                                             size_t first_cut) {
  SymbolValues symbols;
  SMELT_RETURN_IF_ERROR(symbols.Bind(SignatureOf(graph), inputs));
  SMELT_ASSIGN_OR_RETURN(const Graph primitives, ToPrimitives(graph));
  Graph joined = primitives;
  const std::vector<bool> has_factors = fast::JoinProductsToSums(joined);
  std::map<NodeId, size_t> cuts;
  for (size_t i = first_cut; i < found.size(); ++i) cuts[joined.outputs[i].node] = i;
  std::map<NodeId, Reference> at_cuts;
  const auto evaluate = [&](NodeId id,
                            const std::vector<Reference>& operands) -> absl::StatusOr<Reference> {
    const Node& node = primitives[id];
    if (node.op == OpKind::kReshape && !cuts.contains(id)) {
      SMELT_ASSIGN_OR_RETURN(const Extents shape, symbols.Evaluate(node.type.shape));
      const std::optional<Tensor> value = fast::WithUnitAxes(operands[0].value, shape);
      const std::optional<Tensor> radius = fast::WithUnitAxes(operands[0].radius, shape);
      if (value && radius) return Reference{*value, *radius};
    }
    SMELT_ASSIGN_OR_RETURN(Reference own, has_factors[id]
                                              ? EvaluateProduct(primitives, node, operands, symbols)
                                              : Evaluate(primitives, node, operands, symbols));
    const auto cut = cuts.find(id);
    if (cut == cuts.end()) return own;
    return Afresh(at_cuts[id] = own, found[cut->second]);
  };
  std::vector<Reference> references(joined.size());
  for (size_t i = 0; i < inputs.size(); ++i)
    references[joined.inputs[i].node] = {{inputs[i]}, Uniform(inputs[i].shape, 0)};
  SMELT_RETURN_IF_ERROR(EvaluateInOrder(joined, references, evaluate));
  std::vector<Reference> outputs;
  for (const GraphOutput& output : joined.outputs) {
    const auto cut = at_cuts.find(output.node);
    outputs.push_back(cut != at_cuts.end() ? cut->second : references[output.node]);
  }
  return outputs;
}

std::string FindMismatch(const Reference& expected, const TensorView& actual) {
  return FirstFailure(expected, actual, IsWithin);
}

int64_t CountUnbounded(const Reference& reference) {
  BallCursor cursor(reference);
  int64_t count = 0;
  for (int64_t left = reference.value.size(); left > 0; --left)
    count += cursor.Read().radius == kUnknown ? 1 : 0;
  return count;
}

std::string FindBitMismatch(const TensorView& expected, const TensorView& actual) {
  return FirstFailure({{expected}, Uniform(expected.shape, 0)}, actual, HasSameBits);
}

}  // namespace smelt
