#include "frontends/inputs/random_inputs.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <random>

#include "absl/random/gaussian_distribution.h"
#include "absl/random/uniform_int_distribution.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "ir/types/status.h"

namespace smelt {
namespace {

constexpr int64_t kLargestPlainInteger = 99;

// Whether a node's values are among those of its operand, so that a bound on them holds for both.
bool PassesValuesOn(Op op, size_t operand) {
  if (op == ElementOp::kWhere) return operand > 0;
  if (op == OpKind::kConcat || op == ElementOp::kMinimum || op == ElementOp::kMaximum) return true;
  constexpr std::array<Op, 16> kFromFirst = {
      OpKind::kReshape,      OpKind::kTranspose,     OpKind::kBroadcastTo, OpKind::kSlice,
      OpKind::kGather,       OpKind::kTakeAlongAxis, Composite::kSqueeze,  Composite::kStretch,
      Composite::kUnsqueeze, ElementOp::kCast,       ElementOp::kAbs,      ElementOp::kClamp,
      ElementOp::kRelu,      ReduceKind::kMin,       ReduceKind::kMax,     OpKind::kStopGradient};
  return operand == 0 && std::ranges::find(kFromFirst, op) != kFromFirst.end();
}

// The largest of the whole numbers from 0 up that `dtype` holds without a gap.
int64_t LargestIndex(DType dtype) {
  if (IsHalf(dtype)) return 256;
  if (!IsInteger(dtype)) return 1 << 24;
  return std::get<int64_t>(Cast(Cast(0x1p62, dtype), DType::kI64));
}

void FillNormal(const Tensor& tensor, std::mt19937_64& bits) {
  absl::gaussian_distribution<double> normal;
  const DType part = RealPart(tensor.dtype);
  const std::byte* end = tensor.data + (tensor.size() * ByteSize(tensor.dtype));
  for (std::byte* next = tensor.data; next != end; next += ByteSize(part)) {
    if (part == DType::kF32) {  // The usual case, which StoreScalar makes several times slower.
      const auto value = static_cast<float>(normal(bits));
      std::memcpy(next, &value, sizeof(value));
    } else {
      StoreScalar(normal(bits), part, next);
    }
  }
}

void FillUniform(const Tensor& tensor, int64_t largest, std::mt19937_64& bits) {
  absl::uniform_int_distribution<int64_t> uniform(0, largest);
  const int width = ByteSize(tensor.dtype);
  const std::byte* end = tensor.data + (tensor.size() * width);
  for (std::byte* next = tensor.data; next != end; next += width) {
    const int64_t value = uniform(bits);
    std::memcpy(next, &value, width);
  }
}

}  // namespace

RandomInputs::RandomInputs(const Graph& graph, const SymbolValues& symbols)
    : graph_(graph), symbols_(symbols), largest_(graph.size()) {
  for (NodeId id = graph.size() - 1; id >= 0; --id) {
    const Node& node = graph[id];
    if (node.op == OpKind::kGather || node.op == OpKind::kTakeAlongAxis) {
      const Dim& size =
          graph[node.operands[0]].type.shape[node.attributes.Get<int64_t>(Attr::kAxis)];
      // No index suits an empty or impossible axis; the run will say so.
      Limit(node.operands[1], std::max<int64_t>(symbols.Evaluate(size).value_or(0), 1) - 1);
    }
    const std::optional<int64_t> largest = largest_[id];
    for (size_t i = 0; largest && i < node.operands.size(); ++i) {
      if (PassesValuesOn(node.op, i)) Limit(node.operands[i], *largest);
    }
  }
}

void RandomInputs::Limit(NodeId id, int64_t largest) {
  largest_[id] = std::min(largest, largest_[id].value_or(LargestIndex(graph_[id].type.dtype)));
}

absl::StatusOr<Tensor> RandomInputs::Make(int input) const {
  const NodeId id = graph_.inputs[input].node;
  const Layout layout = graph_.inputs[input].layout;
  const Node& node = graph_[id];
  const DType dtype = node.type.dtype;
  SMELT_ASSIGN_OR_RETURN(const Extents shape, symbols_.Evaluate(node.type.shape));
  const absl::StatusOr<Tensor> tensor = Tensor::Allocate(dtype, shape);
  if (!tensor.ok()) return WithContext(Describe(graph_.source, node.origin), tensor.status());

  std::seed_seq seed(node.origin.name.begin(), node.origin.name.end());
  std::mt19937_64 bits(seed);
  if (dtype == DType::kBool) {
    FillUniform(*tensor, 1, bits);
  } else if (IsInteger(dtype) && !largest_[id] &&
             absl::StrContains(absl::AsciiStrToLower(node.origin.name), "mask")) {
    CopyElements(Tensor::Filled(dtype, shape, Cast(int64_t{1}, dtype)), *tensor);
  } else if (IsInteger(dtype)) {
    FillUniform(*tensor, largest_[id].value_or(kLargestPlainInteger), bits);
  } else {
    FillNormal(*tensor, bits);
  }
  return Tensor::WithLayout(*tensor, layout);
}

}  // namespace smelt
