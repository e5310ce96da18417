#include "compiler/passes/separate_windows.h"

#include <algorithm>
#include <map>
#include <optional>
#include <ranges>
#include <utility>
#include <vector>

#include "ir/rewrite/formula.h"
#include "ir/rewrite/rewriter.h"
#include "ir/shapes/axes.h"

namespace smelt {
namespace {

// So many integers of 16 bits add up within 32.
constexpr int64_t kMostShortTerms = 1 << 15;
// The roundings of so many sums in a row, each of at most so many terms, stay within the promised
// error of one. A side that rolls has a wide total, and so may be longer.
constexpr size_t kMostSides = 4;
constexpr int64_t kMostTermsOfSide = 23;

// A window along one axis.
struct BoxSide {
  int64_t axis;
  int64_t size;
  int64_t step;
  int64_t dilation;

  bool operator==(const BoxSide&) const = default;
};

// A value that holds the windows of some *source*. Elementwise work on windows counts as windows of
// that work.
struct Boxes {
  Shape source;
  std::vector<BoxSide> sides;

  bool operator==(const Boxes&) const = default;
};

using BoxesByNode = std::map<NodeId, Boxes>;

std::optional<Boxes> OfWindow(const Graph& graph, const Node& node, const BoxesByNode& known) {
  const auto below = known.find(node.operands.front());
  Boxes boxes =
      below != known.end() ? below->second : Boxes{graph[node.operands.front()].type.shape};
  const Attributes& own = node.attributes;
  for (size_t i = 0; i < own.Get<Axes>(Attr::kAxes).size(); ++i) {
    const int64_t axis = own.Get<Axes>(Attr::kAxes)[i];
    const std::optional<int64_t> size = own.Get<Shape>(Attr::kSizes)[i].constant();
    if (!size || axis >= std::ssize(boxes.source)) return std::nullopt;
    boxes.sides.push_back(
        {axis, *size, own.Get<Axes>(Attr::kSteps)[i], own.Get<Axes>(Attr::kDilations)[i]});
  }
  return boxes;
}

std::optional<Boxes> OfElementwise(const Graph& graph, const Node& node, const BoxesByNode& known) {
  std::optional<Boxes> boxes;
  for (const NodeId operand : node.operands) {
    if (graph[operand].type.rank() == 0) continue;
    const auto own = known.find(operand);
    if (own == known.end() || (boxes && *boxes != own->second)) return std::nullopt;
    boxes = own->second;
  }
  return boxes;
}

BoxesByNode FindBoxes(const Graph& graph) {
  BoxesByNode found;
  for (NodeId id = 0; id < graph.size(); ++id) {
    std::optional<Boxes> boxes;
    if (graph[id].op == OpKind::kWindow) boxes = OfWindow(graph, graph[id], found);
    if (graph[id].op.kind() == OpKind::kElementwise) boxes = OfElementwise(graph, graph[id], found);
    if (boxes) found.emplace(id, *std::move(boxes));
  }
  return found;
}

class WindowSeparator {
 public:
  WindowSeparator(const Graph& graph, const Thresholds& thresholds)
      : graph_(graph), boxes_(FindBoxes(graph)), thresholds_(thresholds), rewriter_(graph) {}

  bool Separates(const Node& node) const { return IsSeparable(node) && Pays(node); }

  absl::StatusOr<Graph> Run() && {
    return rewriter_.Run([&](NodeId id, const NodeRefs& operands) {
      const Node& node = graph_[id];
      if (Separates(node)) return Separated(node);
      if (boxes_.contains(id)) sources_.emplace(id, SourceOf(node, operands));
      return rewriter_.Copy(operands);
    });
  }

 private:
  NodeRef SourceOf(const Node& node, NodeRefs operands) {
    for (size_t i = 0; i < operands.size(); ++i) {
      if (const auto source = sources_.find(node.operands[i]); source != sources_.end())
        operands[i] = source->second;
    }
    return node.op == OpKind::kWindow ? operands.front() : rewriter_.Copy(operands);
  }

  bool Rolls(const BoxSide& side) const {
    return side.size >= thresholds_.rolling_width && side.step == side.dilation;
  }

  bool IsSeparable(const Node& node) const {
    if (node.op.kind() != OpKind::kReduce || node.operands.size() > 1 ||
        !boxes_.contains(node.operands.front()))
      return false;
    const auto& [source, sides] = boxes_.at(node.operands.front());
    const TensorType& type = graph_[node.operands.front()].type;
    if (sides.size() < 2 || sides.size() > kMostSides ||
        node.attributes.Get<Axes>(Attr::kAxes) != AxisRange(std::ssize(source), type.rank()))
      return false;
    if (Is(node.op, kChaining) && Is(node.op, kPicking)) return true;
    if (node.op != ReduceKind::kSum && node.op != ReduceKind::kMean) return false;
    if (IsComplex(type.dtype)) return false;
    // A sum of wider integers may wrap around, and their mean must not.
    if (!IsFloat(type.dtype)) return ByteSize(type.dtype) <= 4;
    // The values between the sides would be narrower than was asked for.
    const DType between = ComputeType(type.dtype);
    if (AccumulatorType(between, node.attributes) != between) return false;
    return std::ranges::all_of(
        sides, [&](const BoxSide& side) { return side.size <= kMostTermsOfSide || Rolls(side); });
  }

  // It compares the readings for one final result. An earlier side has more results than that.
  bool Pays(const Node& node) const {
    const Shape& windows = graph_[node.operands.front()].type.shape;
    const auto& [source, sides] = boxes_.at(node.operands.front());
    double whole = 1;
    double separate = 0;
    double results = 1;
    for (const BoxSide& side : std::views::reverse(sides)) {
      whole *= static_cast<double>(side.size);
      separate +=
          results * static_cast<double>((Rolls(side) ? thresholds_.rolling_width : side.size) +
                                        thresholds_.readings_per_store);
      const std::optional<int64_t> length = source[side.axis].constant();
      const int64_t count = std::max<int64_t>(windows[side.axis].constant().value_or(1), 1);
      results *= length ? static_cast<double>(*length) / static_cast<double>(count)
                        : static_cast<double>(side.step);
    }
    return separate < whole;
  }

  NodeRef Separated(const Node& node) {
    const std::vector<BoxSide>& sides = boxes_.at(node.operands.front()).sides;
    const Shape& windows = graph_[node.operands.front()].type.shape;
    const Dim count = ElementCount(SizesOf(windows, node.attributes.Get<Axes>(Attr::kAxes)));
    const bool adds = !Is(node.op, kPicking);
    NodeRef x = sources_.at(node.operands.front());
    const bool fits_32_bits = adds && !IsFloat(x.dtype()) && ByteSize(x.dtype()) <= 2 &&
                              count.constant() <= kMostShortTerms;
    if (adds) x = formula::Widen(x);
    for (const BoxSide& side : sides) {
      const NodeRef lines = rewriter_.Add(OpKind::kWindow, {x},
                                          {{Attr::kAxes, Axes{side.axis}},
                                           {Attr::kSizes, Shape{side.size}},
                                           {Attr::kSteps, Axes{side.step}},
                                           {Attr::kDilations, Axes{side.dilation}}});
      x = rewriter_.Add(adds ? Op(ReduceKind::kSum) : node.op, {lines},
                        {{Attr::kAxes, Axes{x.rank()}}});
      if (fits_32_bits) x = formula::CastTo(x, DType::kI32);
    }
    if (node.op == ReduceKind::kMean) {
      const DType dtype = IsFloat(x.dtype()) ? x.dtype() : DType::kF64;
      x = formula::Apply(ElementOp::kDiv, formula::CastTo(x, dtype),
                         formula::Size(rewriter_, count, dtype));
    }
    return formula::Reshape(formula::CastTo(x, node.type.dtype), node.type.shape);
  }

  const Graph& graph_;
  const BoxesByNode boxes_;
  const Thresholds& thresholds_;
  Rewriter rewriter_;
  std::map<NodeId, NodeRef> sources_;
};

}  // namespace

absl::StatusOr<Graph> SeparateWindows(Graph graph, const Thresholds& thresholds) {
  WindowSeparator separator(graph, thresholds);
  if (std::ranges::none_of(graph.nodes,
                           [&](const Node& node) { return separator.Separates(node); }))
    return graph;
  return std::move(separator).Run();
}

}  // namespace smelt
