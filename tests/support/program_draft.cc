#include "tests/support/program_draft.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <stdexcept>
#include <utility>

#include "absl/strings/str_cat.h"
#include "ir/shapes/axes.h"

namespace smelt {
namespace {

constexpr auto kUsualSizes =
    std::to_array<int64_t>({2,   3,   4,   5,   7,   8,   10,  12,   16,   17,   24,   31,  32,
                            33,  48,  50,  63,  64,  65,  96,  100,  127,  128,  129,  200, 255,
                            256, 257, 384, 512, 513, 768, 784, 1000, 1024, 1797, 3073, 4096});

// A large tensor is made of runs out of so many random values, which is many times quicker.
constexpr int64_t kPoolElements = 8191;

}  // namespace

NodeRef ProgramDraft::Add(Op op, const NodeRefs& operands, Attributes attributes) {
  std::vector<NodeId> ids;
  for (const NodeRef operand : operands) ids.push_back(operand.id());
  const absl::StatusOr<NodeId> id =
      builder_.Add(op, std::move(ids), std::move(attributes), {absl::StrCat("v", graph().size())});
  Fail(id.status());
  return {*this, *id};
}

void ProgramDraft::Fail(const absl::Status& status) {
  if (!status.ok()) throw std::logic_error(status.ToString());
}

NodeRef ProgramDraft::Input(const Shape& shape, double scale, std::optional<DType> dtype) {
  using enum Layout;
  const Layout layout = random_.OneOf(
      {kRowMajor, kRowMajor, kRowMajor, kRowMajor, kRowMajor, kColumnMajor, kStrided});
  TensorType type = {dtype.value_or(dtype_), shape};
  // An input's sizes cannot be expressions, so guards tie it to those.
  for (Dim& dim : type.shape) {
    if (!dim.is_constant() && !dim.symbol()) dim = MaybeSymbolic(ValueOf(dim));
  }
  inputs_.push_back(Values(type.dtype, shape, layout, scale));
  return {*this, builder_.AddInput({absl::StrCat("x", inputs_.size() - 1)}, type, layout).value()};
}

NodeRef ProgramDraft::Weights(const Shape& shape, double scale, std::optional<DType> dtype) {
  Axes order = AxisRange(0, std::ssize(shape));
  const bool is_transposed = order.size() > 1 && random_.Chance(0.3);
  if (is_transposed) std::swap(order.back(), order.end()[-2]);
  const Shape stored = SizesOf(shape, order);
  const NodeRef weights =
      std::ranges::all_of(stored, &Dim::is_constant) && random_.Chance(constant_share_)
          ? Add(OpKind::kConstant, {},
                {{Attr::kValue, Values(dtype.value_or(dtype_), stored, Layout::kRowMajor, scale)}})
          : Input(stored, scale, dtype);
  if (!dtype) parameters_.push_back(weights);
  return is_transposed ? Add(OpKind::kTranspose, {weights}, {{Attr::kPerm, order}}) : weights;
}

Dim ProgramDraft::UsualSize(int64_t most) {
  const auto fitting =
      std::ranges::upper_bound(kUsualSizes, std::max<int64_t>(most, 2)) - kUsualSizes.begin();
  return MaybeSymbolic(kUsualSizes[random_.Between(0, fitting - 1)]);
}

Dim ProgramDraft::MaybeSymbolic(int64_t size) {
  if (!random_.Chance(symbolic_share_)) return size;
  const std::string name = absl::StrCat("n", symbol_count_++);
  symbols_.Set(name, size);
  return Dim::Symbol(name);
}

void ProgramDraft::Output(NodeRef value, std::optional<NodeRef> replaces) {
  GraphOutput output = {absl::StrCat("y", graph().outputs.size()), value.id()};
  if (random_.Chance(0.12)) output.layout = Layout::kColumnMajor;
  for (int position = 0; replaces && position < std::ssize(graph().inputs); ++position) {
    const GraphInput& input = graph().inputs[position];
    const bool is_free =
        std::ranges::count(graph().outputs, std::optional(position), &GraphOutput::alias) == 0;
    if (input.node != replaces->id() || input.layout == Layout::kStrided || !is_free ||
        replaces->node().type != value.node().type)
      continue;
    output.alias = position;
    output.layout = input.layout;
  }
  Fail(builder_.AddOutput(std::move(output)));
}

Example ProgramDraft::Finish() && {
  return {.graph = std::move(builder_).Finish(), .inputs = std::move(inputs_)};
}

Tensor ProgramDraft::Values(DType dtype, const Shape& shape, Layout layout, double scale) {
  Tensor tensor = RandomlyLaidOut(random_, dtype, symbols_.Evaluate(shape).value(), layout);
  const ByteRange reach = Reach(tensor).value_or(ByteRange());
  const int64_t element = ByteSize(dtype);
  const int64_t count = std::min((reach.end - reach.begin) / element, kPoolElements);
  std::vector<std::byte> pool(count * element);
  for (int64_t i = 0; i < count; ++i) {
    StoreScalar(IsFloat(dtype) ? random_.Real(-scale, scale) : std::floor(random_.Real(0, scale)),
                dtype, &pool[i * element]);
  }
  for (int64_t offset = reach.begin; offset < reach.end;) {
    const int64_t skipped = offset == reach.begin ? 0 : random_.Between(0, count - 1) * element;
    const int64_t bytes = std::min(std::ssize(pool) - skipped, reach.end - offset);
    std::memcpy(tensor.data + offset, &pool[skipped], bytes);
    offset += bytes;
  }
  return tensor;
}

}  // namespace smelt
