#include "tests/support/graph_draft.h"

#include <algorithm>
#include <array>
#include <utility>

#include "absl/strings/str_cat.h"
#include "ir/shapes/axes.h"

namespace smelt {
namespace {

constexpr int kHighestRank = 6;
constexpr int64_t kSmoothElements = 24;
constexpr int64_t kUsualElements = 3000;
// Past the size at which work is cut into chunks and shared among threads.
constexpr int64_t kLargeElements = 70000;
// How much larger than the first input may be any other node.
constexpr int64_t kGrowth = 3;

constexpr std::array<int64_t, 26> kSizes = {1,  2,  2,  3,   3,   4,   5,   6,   7,
                                            8,  9,  12, 15,  16,  17,  31,  32,  33,
                                            63, 64, 65, 100, 127, 129, 257, 1025};

int BatchAxes(const Shape& shape) {
  return static_cast<int>(std::ranges::count(shape, BatchDim()));
}

bool BroadcastsTo(const Shape& from, const Shape& to) {
  return from.size() <= to.size() &&
         std::equal(from.rbegin(), from.rend(), to.rbegin(),
                    [](const Dim& a, const Dim& b) { return a == 1 || a == b; });
}

}  // namespace

GraphDraft::GraphDraft(GraphFamily family, Random& random)
    : family_(family),
      random_(random),
      most_elements_(smooth() ? kSmoothElements : kUsualElements) {
  if (!smooth() && random_.Chance(0.12)) most_elements_ = kLargeElements;
  const DType dtype = smooth() ? DType::kF64 : DTypeFor(OpKind::kInput);
  Input({dtype, FirstShape()});
}

bool GraphDraft::Attempt(absl::FunctionRef<void()> step) {
  State before = state_;
  step();
  if (!state_.refused) return true;
  state_ = std::move(before);
  return false;
}

NodeId GraphDraft::Add(Op op, std::vector<NodeId> operands, Attributes attributes) {
  const absl::StatusOr<NodeId> id = state_.builder.Add(
      op, std::move(operands), std::move(attributes), {absl::StrCat("v", graph().size())});
  if (!id.ok() || !Allows(graph()[*id])) Refuse();
  return id.value_or(0);
}

NodeId GraphDraft::Input(const TensorType& type) {
  using enum Layout;
  const Layout layout = random_.OneOf({kRowMajor, kRowMajor, kRowMajor, kColumnMajor, kStrided});
  const Origin origin = {absl::StrCat("x", state_.inputs.size())};
  // An input's sizes cannot be expressions, so a guard ties new symbols to those.
  TensorType declared = type;
  for (Dim& dim : declared.shape) {
    if (!dim.is_constant() && !dim.symbol()) dim = MaybeSymbolic(ValueOf(dim));
  }
  if (state_.refused || IsTooLarge(type.shape)) {
    Refuse();
    return 0;
  }
  state_.inputs.push_back(Values(type, layout));
  return state_.builder.AddInput(origin, declared, layout).value();
}

NodeId GraphDraft::Indices(const Shape& shape, const Dim& size) {
  const DType dtype = random_.OneOf({DType::kI64, DType::kI32, DType::kI16, DType::kU8});
  const NodeId id = Input({dtype, shape});
  if (state_.refused) return id;
  const int64_t count = std::clamp<int64_t>(ValueOf(size), 1, dtype == DType::kU8 ? 256 : 32768);
  const Tensor& indices = state_.inputs.back();
  for (int64_t i = 0; i < indices.size(); ++i) {
    indices.Set(i, random_.Between(IsSigned(dtype) ? -count : 0, count - 1));
  }
  return id;
}

NodeId GraphDraft::Labels(const Shape& shape, const Dim& size) {
  const NodeId id = Indices(shape, size);
  if (state_.refused) return id;
  const Tensor& labels = state_.inputs.back();
  for (int64_t i = 0; i < labels.size(); ++i) {
    if (const double label = ToDouble(labels.Get(i)); label < 0) labels.Set(i, -1 - label);
  }
  return id;
}

NodeId GraphDraft::Number(DType dtype, const Scalar& value) {
  return Add(OpKind::kConstant, {}, {{Attr::kValue, Tensor::Filled(dtype, {}, value)}});
}

NodeId GraphDraft::Constant(const TensorType& type) {
  // Adding it would refuse it too, but only after its values were made.
  if (IsTooLarge(type.shape)) {
    Refuse();
    return 0;
  }
  const bool is_static = std::ranges::all_of(type.shape, &Dim::is_constant);
  const Tensor value = Values(is_static ? type : TensorType{type.dtype}, Layout::kRowMajor);
  return Add(OpKind::kConstant, {}, {{Attr::kValue, value}, {Attr::kShape, type.shape}});
}

NodeId GraphDraft::Operand(Op op) {
  const NodeId last = graph().size() - 1;
  auto id = static_cast<NodeId>(random_.Chance(0.6) ? last : random_.Between(0, last));
  if (graph()[id].op == OpKind::kConstant) id = 0;
  const DType dtype = type(id).dtype;
  const bool suits = !smooth() || dtype == DType::kF64 || dtype == DType::kC128;
  if (suits && Accepts(op, dtype)) return id;
  return Add(ElementOp::kCast, {id}, {{Attr::kDType, DTypeFor(op)}});
}

NodeId GraphDraft::Fitting(DType dtype, const Shape& shape) {
  std::vector<NodeId> old;
  for (NodeId id = 0; id < graph().size(); ++id) {
    const TensorType& other = graph()[id].type;
    if (other.dtype == dtype && BroadcastsTo(other.shape, shape)) old.push_back(id);
  }
  if (!old.empty() && random_.Chance(old.size() > 1 ? 0.6 : 0.2)) return random_.Pick(old);
  Shape thin = shape;
  if (random_.Chance(0.6)) {
    for (Dim& dim : thin) dim = random_.Chance(0.35) ? 1 : dim;
    if (random_.Chance(0.4))
      thin.erase(thin.begin(), thin.begin() + random_.Between(0, std::ssize(thin)));
  }
  if (random_.Chance(0.75)) return Input({dtype, thin});
  if (random_.Chance(0.5) || smooth()) return Constant({dtype, thin});
  return Number(dtype, random_.OneOf({0.0, 1.0, -1.0, 2.0, 3.0, 0.5}));
}

DType GraphDraft::DTypeFor(Op op) {
  if (smooth()) return Accepts(op, DType::kF64) ? DType::kF64 : DType::kC128;
  if (Accepts(op, DType::kF32) && random_.Chance(0.45)) return DType::kF32;
  while (true) {
    const DType dtype = random_.Pick(kDTypes).dtype;
    if (Accepts(op, dtype) && (!IsInteger(dtype) || random_.Chance(0.5))) return dtype;
  }
}

Dim GraphDraft::NewSize(int64_t most) {
  if (!smooth() && random_.Chance(0.01)) return MaybeSymbolic(0);
  const auto fitting =
      std::ranges::upper_bound(kSizes, std::max<int64_t>(most, 1)) - kSizes.begin();
  return MaybeSymbolic(kSizes[random_.Between(0, fitting - 1)]);
}

Example GraphDraft::Finish() && {
  std::vector<bool> used(graph().size());
  for (const Node& node : graph().nodes) {
    for (const NodeId operand : node.operands) used[operand] = true;
  }
  for (NodeId id = 0; id < used.size(); ++id) {
    if (used[id] && (smooth() || !random_.Chance(0.08))) continue;
    const bool casts = smooth() && type(id).dtype != DType::kF64;
    if (casts && IsComplex(type(id).dtype)) AddOutput(Add(ElementOp::kImag, {id}));
    AddOutput(casts ? Add(ElementOp::kCast, {id}, {{Attr::kDType, DType::kF64}}) : id);
  }
  return {.graph = std::move(state_.builder).Finish(), .inputs = std::move(state_.inputs)};
}

Shape GraphDraft::FirstShape() {
  const bool large = most_elements_ == kLargeElements;
  const bool rowwise = family_ == GraphFamily::kRowwise;
  const int rank =
      random_.OneOf({large || rowwise ? 2 : 0, 1, 1, 2, 2, 2, 2, 2, 3, 3, 3, 4, 4, 5, 6});
  const Axes order = random_.Permutation(rank);
  Shape shape(rank);
  int64_t room = most_elements_;
  for (int i = 0; i < rank; ++i) {
    // Leaves a size of 2 for each axis to come.
    const int64_t most = room >> (rank - 1 - i);
    const bool fills = large && i == rank - 1;
    shape[order[i]] = fills ? MaybeSymbolic(random_.Between((room + 1) / 2, room)) : NewSize(most);
    room /= std::max<int64_t>(ValueOf(shape[order[i]]), 1);
  }
  if (rowwise) {
    Dim& batch = shape[random_.Chance(0.6) ? 0 : random_.Between(0, rank - 1)];
    state_.symbols.Set(BatchDim().ToString(), std::max<int64_t>(ValueOf(batch), 2));
    batch = BatchDim();
  }
  return shape;
}

Dim GraphDraft::MaybeSymbolic(int64_t size) {
  if (!random_.Chance(0.3)) return size;
  const std::string name = absl::StrCat("n", symbol_count_++);
  state_.symbols.Set(name, size);
  return Dim::Symbol(name);
}

Tensor GraphDraft::Values(const TensorType& type, Layout layout) {
  Tensor tensor =
      RandomlyLaidOut(random_, type.dtype, state_.symbols.Evaluate(type.shape).value(), layout);
  (smooth() ? FillSmoothly : FillVariously)(random_, tensor);
  return tensor;
}

bool GraphDraft::IsTooLarge(const Shape& shape) const {
  return ValueOf(ElementCount(shape)) > kGrowth * most_elements_;
}

bool GraphDraft::Allows(const Node& node) const {
  const auto holds = [&](const Guard& guard) {
    const int64_t slack = ValueOf(guard.right) - ValueOf(guard.left);
    return guard.kind == Guard::Kind::kEqual ? slack == 0 : slack >= 0;
  };
  return std::ranges::all_of(graph().guards, holds) && node.type.rank() <= kHighestRank &&
         !IsTooLarge(node.type.shape) && (family_ != GraphFamily::kRowwise || KeepsRowsApart(node));
}

bool GraphDraft::KeepsRowsApart(const Node& node) const {
  const int batch_axes = BatchAxes(node.type.shape);
  if (batch_axes > 1) return false;
  for (const NodeId operand : node.operands) {
    if (BatchAxes(type(operand).shape) > batch_axes) return false;
  }
  // Another size that a guard ties to the batch would not change with it.
  for (const Guard& guard : graph().guards) {
    if (guard.kind == Guard::Kind::kEqual && BatchAxes({guard.left, guard.right}) > 0) return false;
  }
  if (node.op == OpKind::kReduceGrad || node.op == OpKind::kPad) {
    return BatchAxes(SizesOf(node.type.shape, node.attributes.Get<Axes>(Attr::kAxes))) == 0;
  }
  if (node.op == OpKind::kWindow || node.op == Composite::kPool)
    return BatchAxes(
               SizesOf(type(node.operands[0]).shape, node.attributes.Get<Axes>(Attr::kAxes))) == 0;
  if (node.op == Composite::kConvolution) return BatchAxes({node.type.shape[0]}) == batch_axes;
  const auto* axis = node.attributes.Find<int64_t>(Attr::kAxis);
  if (axis == nullptr) return true;
  const Shape shape = node.operands.empty() ? node.type.shape : type(node.operands[0]).shape;
  const bool is_norm = node.op == Composite::kLayerNorm || node.op == Composite::kRmsNorm;
  return BatchAxes(SizesOf(shape, AxisRange(*axis, is_norm ? std::ssize(shape) : *axis + 1))) == 0;
}

void GraphDraft::AddOutput(NodeId id) {
  GraphOutput output = {absl::StrCat("y", graph().outputs.size()), id};
  if (random_.Chance(0.15)) output.layout = Layout::kColumnMajor;
  const auto alias = static_cast<int>(random_.Between(0, std::ssize(graph().inputs) - 1));
  const GraphInput input = graph().inputs[alias];
  const bool is_free =
      std::ranges::count(graph().outputs, std::optional(alias), &GraphOutput::alias) == 0;
  if (is_free && input.layout == output.layout && type(input.node) == type(id) &&
      random_.Chance(0.4)) {
    output.alias = alias;
  }
  state_.builder.AddOutput(std::move(output)).IgnoreError();
}

}  // namespace smelt
