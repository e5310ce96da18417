#include "compiler/streaming/split.h"

#include <algorithm>
#include <optional>
#include <set>
#include <utility>

#include "compiler/streaming/draft.h"
#include "compiler/streaming/states.h"
#include "compiler/streaming/terms.h"
#include "ir/rewrite/formula.h"
#include "ir/shapes/axes.h"
#include "ir/types/status.h"
#include "ir/types/text.h"

namespace smelt {
namespace {

// What became of a node.
struct SplitValue {
  // The axis that runs along the dimension, if it has one.
  std::optional<int64_t> axis;
  // The value, where one run can have all of it: at once, or in the finish. Nothing if it has the
  // axis.
  std::optional<NodeRef> whole;
  // What a chunk can use.
  ScaledTerms terms;
  // A node that it depends on, whose value is known only after the last chunk.
  std::optional<NodeId> waits_for;
};

class Splitter {
 public:
  Splitter(const Graph& graph, const std::string& dim) : graph_(graph), dim_(dim), draft_(graph) {}

  absl::StatusOr<SplitGraph> Run() && {
    for (const std::string& symbol : SymbolsOf(SignatureOf(graph_))) {
      split_.symbols.push_back(symbol);
      rulers_.push_back(
          {draft_.AddInput("size of " + symbol, {DType::kBool, {0, Dim::Symbol(symbol)}}).id()});
    }
    const std::vector<bool> needed = NeededNodes(graph_);
    values_.resize(graph_.size());
    for (NodeId id = 0; id < graph_.size(); ++id) {
      if (!needed[id] && graph_[id].op != OpKind::kInput) continue;
      draft_.SetOrigin(graph_[id].origin);
      draft_.Fail(SplitNode(id));
      SMELT_RETURN_IF_ERROR(draft_.status());
    }
    return CutGraphs();
  }

 private:
  template <typename... Parts>
  absl::Status Refuse(const Parts&... why) const {
    return UserError("it cannot be computed chunk by chunk along ", Quoted(dim_), ": ", why...);
  }
  absl::Status RefuseWaiting(NodeId awaited) const {
    const Origin& origin = graph_[awaited].origin;
    if (IsOfGradient(graph_[awaited]))
      return Refuse(
          "each row needs totals that are known only after the last, and not just one scalar "
          "factor");
    return Refuse(
        "each row needs ", Describe("", {.name = origin.name, .op = origin.op}),
        ", which is known only after the last. Compute that in an earlier sweep, and pass it in");
  }

  static bool IsOfGradient(const Node& node) { return node.origin.op == Name(OpKind::kGrad); }

  bool Uses(const Dim& size) const { return std::ranges::count(size.Symbols(), dim_) > 0; }

  // The axis may also be a multiple of the dimension, each row giving a run of elements.
  absl::StatusOr<std::optional<int64_t>> FindAxis(const Shape& shape) const {
    std::optional<int64_t> found;
    for (int64_t axis = 0; axis < std::ssize(shape); ++axis) {
      if (!Uses(shape[axis])) continue;
      const Dim per_row = shape[axis].Substitute([&](absl::string_view name) {
        return name == dim_ ? std::optional<int64_t>(1) : std::nullopt;
      });
      if (found) return Refuse("it pairs each row with the others");
      if (per_row * Dim::Symbol(dim_) != shape[axis])
        return Refuse("its size ", shape[axis].ToString(), " is no multiple of the rows");
      found = axis;
    }
    return found;
  }

  absl::Status SplitNode(NodeId id) {
    const Node& node = graph_[id];
    SplitValue& value = values_[id];
    const absl::StatusOr<std::optional<int64_t>> axis = FindAxis(node.type.shape);
    if (IsPartOfResults(node) && (!axis.ok() || node.op == OpKind::kSlice))
      return LeaveToFinish(id);
    SMELT_ASSIGN_OR_RETURN(value.axis, axis);
    if (node.op == OpKind::kInput)
      return Settle(value, draft_.AddInput(node.origin.name, node.type));
    if (node.op == OpKind::kDim) {
      const Dim& size =
          graph_[node.operands[0]].type.shape[node.attributes.Get<int64_t>(Attr::kAxis)];
      if (Uses(size)) value.waits_for = id;
      return Settle(value, formula::Size(draft_, size, node.type.dtype));
    }
    std::vector<ScaledTerms> operands;
    NodeRefs wholes;
    for (const NodeId operand : node.operands) {
      const SplitValue& used = values_[operand];
      operands.push_back(used.terms);
      if (used.whole) wholes.push_back(*used.whole);
      if (used.waits_for) value.waits_for = used.waits_for;
    }
    const bool has_rows = wholes.size() < operands.size();
    if (has_rows && !value.axis && SumsUpRows(node)) return SplitReduction(id, operands);
    SMELT_RETURN_IF_ERROR(CheckRowsStayApart(node, value.axis, has_rows));
    if (!value.waits_for) return Settle(value, ApplyToTerms(node, operands, draft_).front().tensor);

    if (MayDeferScales(node)) value.terms = ApplyToTerms(node, operands, draft_);
    if (!value.axis) return Settle(value, draft_.Add(node.op, wholes, node.attributes));
    return value.terms.empty() ? RefuseWaiting(*value.waits_for) : absl::OkStatus();
  }

  // Whether it needs no rows, and something that is known only after the last.
  bool IsPartOfResults(const Node& node) const {
    const auto depends_on_rows = [&](const Dim& size) { return Uses(size); };
    return std::ranges::any_of(node.type.shape, depends_on_rows) &&
           std::ranges::all_of(node.operands,
                               [&](NodeId id) { return values_[id].whole.has_value(); }) &&
           std::ranges::any_of(node.operands,
                               [&](NodeId id) { return values_[id].waits_for.has_value(); });
  }

  // Its size may depend on the number of rows, as the min(n, 10) of the ten best does.
  absl::Status LeaveToFinish(NodeId id) {
    NodeRefs operands;
    for (const NodeId operand : graph_[id].operands) {
      operands.push_back(*values_[operand].whole);
      if (values_[operand].waits_for) values_[id].waits_for = values_[operand].waits_for;
    }
    return Settle(values_[id], draft_.Add(graph_[id].op, operands, graph_[id].attributes));
  }

  absl::Status Settle(SplitValue& value, NodeRef result) {
    if (!value.axis) value.whole = result;
    if (!value.waits_for) {
      value.terms = {{std::nullopt, result}};
    } else if (IsFloat(result.dtype()) && ElementCount(result.shape()) == 1) {
      value.terms = {{formula::CastTo(formula::Reshape(result, {}), DType::kF64),
                      formula::BroadcastTo(formula::Number(result, 1), result.shape())}};
    }
    return absl::OkStatus();
  }

  // Only a gradient is free to apply its factors in any order. The user's own x / max(x) is there
  // to prevent overflow, and x - mean(x) to keep digits, even within a gradient.
  bool MayDeferScales(const Node& node) const {
    const auto is_late_mean = [&](NodeId id) {
      return graph_[id].op == ReduceKind::kMean && values_[id].waits_for == id;
    };
    return IsOfGradient(node) &&
           (node.op != ElementOp::kSub || std::ranges::none_of(node.operands, is_late_mean));
  }

  bool SumsUpRows(const Node& node) const {
    return Is(node.op, kCombining) && values_[node.operands[0]].axis.has_value();
  }

  absl::Status CheckRowsStayApart(const Node& node, std::optional<int64_t> axis,
                                  bool has_rows) const {
    const int64_t* named = node.attributes.Find<int64_t>(Attr::kAxis);
    if (node.op == OpKind::kIota)
      return *named == axis ? Refuse("it needs each row's position") : absl::OkStatus();
    const Dim* start = node.attributes.Find<Dim>(Attr::kStart);
    if (start != nullptr && Uses(*start))
      return Refuse("where it starts depends on the number of rows");
    if (!has_rows && (!axis || node.op == OpKind::kBroadcastTo)) return absl::OkStatus();
    const std::optional<int64_t> from = values_[node.operands[0]].axis;
    const Axes* listed = node.attributes.Find<Axes>(Attr::kAxes);
    if (!axis || !has_rows || (named != nullptr && *named == from) ||
        (listed != nullptr && from && Contains(*listed, *from)))
      return Refuse("it picks or places rows by their positions");
    if (node.op != OpKind::kReshape) return absl::OkStatus();
    const Dim before =
        ElementCount(SizesOf(graph_[node.operands[0]].type.shape, AxisRange(0, from.value_or(0))));
    return before == ElementCount(SizesOf(node.type.shape, AxisRange(0, *axis)))
               ? absl::OkStatus()
               : Refuse("it mixes the rows with an axis before them");
  }

  absl::Status SplitReduction(NodeId id, const std::vector<ScaledTerms>& operands) {
    const Node& node = graph_[id];
    SplitValue& value = values_[id];
    if (const Dim* start = node.attributes.Find<Dim>(Attr::kStart);
        start != nullptr && Uses(*start))
      return Refuse("the places that it picks depend on the number of rows");
    for (size_t i = Is(node.op, kLinear) ? 1 : 0; i < operands.size(); ++i) {
      if (!IsUnscaled(operands[i])) return RefuseWaiting(value.waits_for.value_or(id));
    }
    const auto reducer = MakeChunkReducer(node, graph_[node.operands[0]].type,
                                          values_[node.operands[0]].axis.value_or(0));
    std::optional<NodeRef> total;
    for (const auto& [scale, tensor] : operands[0]) {
      NodeRefs tensors = {tensor};
      for (size_t i = 1; i < operands.size(); ++i) tensors.push_back(operands[i].front().tensor);
      NodeRef finished = reducer->Finish(AddState(*reducer, tensors, node.origin.name));
      if (scale) finished = formula::Apply(ElementOp::kMul, finished, *scale);
      total = total ? formula::Apply(ElementOp::kAdd, *total, finished) : finished;
    }
    value.waits_for = id;
    return Settle(value, formula::CastTo(*total, node.type.dtype));
  }

  // Returns the inputs that hold the state so far.
  NodeRefs AddState(const ChunkReducer& reducer, const NodeRefs& operands,
                    const std::string& name) {
    NodeRefs earlier;
    NodeRefs later;
    for (const NodeRef part : reducer.Fold(operands)) {
      const std::string label = absl::StrCat("state ", split_.part_names.size());
      split_.part_names.push_back(name);
      split_.in_version_1.push_back(reducer.IsInVersion1(earlier.size()));
      folded_.push_back({label, part.id()});
      earlier.push_back(draft_.AddInput(label, {part.dtype(), part.shape()}));
      later.push_back(draft_.AddInput("next " + label, {part.dtype(), part.shape()}));
      earlier_.push_back({earlier.back().id()});
      later_.push_back({later.back().id()});
    }
    for (const NodeRef part : reducer.Merge(earlier, later))
      merged_.push_back({folded_[merged_.size()].name, part.id()});
    return earlier;
  }

  // A chunk may have too few rows for the graph, as long as all together have enough.
  absl::StatusOr<std::vector<Guard>> GuardsOfChunks() const {
    std::vector<Guard> guards;
    for (const Guard& guard : graph_.guards) {
      if (guard.kind == Guard::Kind::kEqual && (Uses(guard.left) || Uses(guard.right)))
        return UserError(guard.message, "; to be streamed, each axis along ", Quoted(dim_),
                         " must have that very symbol");
      if (!Uses(guard.right)) guards.push_back(guard);
    }
    return guards;
  }

  absl::StatusOr<SplitGraph> CutGraphs() {
    const auto joined = [](auto first, const auto& second) {
      first.insert(first.end(), second.begin(), second.end());
      return first;
    };
    std::vector<GraphInput> inputs;
    std::vector<GraphInput> parameters;
    for (const GraphInput& input : graph_.inputs) {
      const NodeId id = input.node;
      inputs.push_back({values_[id].terms.front().tensor.id(), input.layout});
      if (!values_[id].axis) parameters.push_back(inputs.back());
    }
    std::vector<GraphOutput> by_chunk;
    std::vector<GraphOutput> at_end;
    for (const GraphOutput& output : graph_.outputs) {
      const SplitValue& value = values_[output.node];
      if (value.axis && value.waits_for)
        return WithContext(Describe(graph_.source, graph_[output.node].origin),
                           RefuseWaiting(*value.waits_for));
      (value.whole ? at_end : by_chunk)
          .push_back({output.name, (value.whole ? *value.whole : value.terms.front().tensor).id(),
                      output.layout});
    }
    SMELT_ASSIGN_OR_RETURN(std::vector<Guard> guards, GuardsOfChunks());
    split_.fold = draft_.Cut(inputs, joined(by_chunk, folded_), std::move(guards));
    split_.merge = draft_.Cut(joined(joined(rulers_, earlier_), later_), merged_, {});
    split_.finish =
        draft_.Cut(joined(joined(rulers_, earlier_), parameters), at_end, graph_.guards);
    return std::move(split_);
  }

  const Graph& graph_;
  const std::string& dim_;
  StreamDraft draft_;
  std::vector<SplitValue> values_;
  SplitGraph split_;
  std::vector<GraphInput> rulers_;
  // Each has all the parts.
  std::vector<GraphOutput> folded_;
  std::vector<GraphInput> earlier_;
  std::vector<GraphInput> later_;
  std::vector<GraphOutput> merged_;
};

}  // namespace

absl::StatusOr<SplitGraph> SplitAlong(const Graph& graph, const std::string& dim) {
  const Signature signature = SignatureOf(graph);
  const std::set<std::string> symbols = SymbolsOf(signature);
  if (symbols.contains(dim)) return Splitter(graph, dim).Run();
  const std::vector<absl::string_view> known(symbols.begin(), symbols.end());
  return WithSource(signature, UserError("there is no symbol ", Quoted(dim), " to stream along",
                                         Suggestion(dim, known)));
}

}  // namespace smelt
