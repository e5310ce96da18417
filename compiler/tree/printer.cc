#include <algorithm>
#include <array>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "compiler/tree/search.h"
#include "compiler/tree/tree.h"

namespace smelt::tree {
namespace {

absl::string_view Name(Cut cut) {
  constexpr std::array<absl::string_view, 11> kNames = {"block", "tile",   "round", "chunk",
                                                        "strip", "bundle", "band",  "patch",
                                                        "panel", "swath",  "sheaf"};
  return kNames[static_cast<size_t>(cut)];
}

std::string Axis(AxisId axis) { return absl::StrCat("i", axis); }

// The line for one node.
class Line {
 public:
  Line(const Schedule& schedule, StageId stage)
      : schedule_(schedule), kernel_(schedule.kernel), stage_(stage) {}

  std::string operator()(const Steps& steps) const {
    std::string line = "for " + Bounded(steps.axis);
    if (steps.width > 1) absl::StrAppend(&line, " in ", steps.width, " lanes", TailOf(steps));
    if (steps.unrolls) line += ", unrolled";
    return steps.start ? absl::StrCat(line, ", from ", Axis(*steps.start)) : line;
  }

  std::string operator()(const Unrolled& unrolled) const {
    return absl::StrCat("for ", Axis(unrolled.axis), " unrolled as ", Bounded(unrolled.number));
  }
  std::string operator()(const Pieces& pieces) const {
    return absl::StrCat(
        "for each ", Name(pieces.cut), " of ", pieces.length.ToString(), " of ", Axis(pieces.axis),
        pieces.start ? ", from " + Axis(*pieces.start) : "",
        pieces.number ? ", numbered " + Axis(*pieces.number) : "",
        pieces.abreast.blocks > 1
            ? absl::StrCat(", ", pieces.abreast.blocks, " abreast by ", pieces.abreast.points)
            : "",
        pieces.peels_tail ? ", the last apart" : "");
  }
  std::string operator()(const Piece& piece) const {
    return absl::StrCat("in ", Name(piece.cut), " ", Axis(piece.number), " of ", Axis(piece.axis),
                        ", ", piece.length.ToString(), " long");
  }
  std::string operator()(const Grid& grid) const {
    std::string line = absl::StrCat("for ", Axis(grid.axis), " as ");
    for (AxisId axis : grid.outer) absl::StrAppend(&line, Bounded(axis), ", ");
    return absl::StrCat(line, "pieces of ", grid.piece, " of ", Axis(grid.inner));
  }
  std::string operator()(const Guard& guard) const {
    return absl::StrCat("if ", ToString(guard.condition), " > 0");
  }
  std::string operator()(const IfAny& any) const {
    return "if " + absl::StrJoin(any.tests, " or ", [](std::string* out, const IfAny::Test& test) {
             absl::StrAppend(out, "%", test.condition, " for any ", Axis(test.outer), ", ",
                             Axis(test.inner.axis));
           });
  }

  std::string operator()(const Scratch& scratch) const {
    const RowBuffer& buffer = kernel_.row_buffers[scratch.row_buffer];
    return absl::StrCat("scratch row", scratch.row_buffer, ": ", smelt::Name(buffer.dtype), "[",
                        buffer.length.ToString(), "]");
  }
  std::string operator()(const Accumulate& accumulate) const {
    const Accumulator& own = schedule_.accumulators[accumulate.accumulator];
    std::string line = "accumulate " + Named({accumulate.accumulator}, /*with_index=*/false);
    if (own.strands > 1) absl::StrAppend(&line, " in ", own.strands, " strands");
    if (own.length != 0)
      absl::StrAppend(
          &line, own.place == Accumulator::Place::kRegisters ? ", in registers" : ", in scratch",
          " for ", own.length.ToString());
    if (own.padding > 0) absl::StrAppend(&line, " and ", own.padding, " unused");
    return line;
  }
  std::string operator()(const Clear& clear) const { return "clear " + Named(clear.slot); }
  std::string operator()(const Update& update) const {
    return absl::StrCat(Named(update.slot), " <- ", Each(update.slot, [&](int id) {
                          return ToString(kernel_.reductions[id]);
                        }));
  }
  std::string operator()(const Merge& merge) const {
    return absl::StrCat(Named(merge.into), " <- ", Named(merge.from));
  }
  std::string operator()(const Move& move) const {
    return absl::StrCat(Named(move.into), " = ", Named(move.from));
  }
  std::string operator()(const Finish& finish) const {
    return absl::StrCat(Each(finish.slot, [](int id) { return absl::StrCat("result", id); }), " = ",
                        Named(finish.slot));
  }
  std::string operator()(const Write& write) const {
    return ToString(kernel_.stages[stage_].stores[write.store]) +
           (write.uncached ? ", past the caches if large" : "");
  }
  std::string operator()(const Fill& fill) const { return ToString(Store{fill.site, fill.value}); }

  std::string operator()(const WriteColumn& write) const {
    const Reduction& reduction = kernel_.reductions[write.reduction];
    const Site site{reduction.column->buffer,
                    Affine::OfAxis(write.axis, ByteSize(reduction.dtype))};
    return absl::StrCat(ToString(site), " = result", write.reduction);
  }
  std::string operator()(const Transposition& copy) const {
    return absl::StrCat("transpose ", ToString(copy.is_store ? copy.in_scratch : copy.in_memory),
                        " to ", ToString(copy.is_store ? copy.in_memory : copy.in_scratch),
                        copy.elements_per_index > 1
                            ? absl::StrCat(", ", copy.elements_per_index, " elements each")
                            : "");
  }
  std::string operator()(const Prefetch& prefetch) const {
    return absl::StrCat("prefetch ", ToString(Site{prefetch.buffer, prefetch.position}), " ",
                        prefetch.distance.ToString(), " ahead",
                        prefetch.next_sheaf ? ", or the next sheaf" : "");
  }
  std::string operator()(const PrefetchShare& share) const {
    return absl::StrCat("prefetch ", share.rows_in_share * share.lines_in_share, " lines of ",
                        share.rows, " rows from ", ToString(Site{share.buffer, share.corner}));
  }
  std::string operator()(const PrefetchLookups& later) const {
    return absl::StrCat("prefetch ", ToString(later.row), " at the index ", later.ahead, " of ",
                        Axis(later.axis), " after ", ToString(later.index));
  }

  std::string operator()(const Packed& packed) const {
    return absl::StrCat("buffer", packed.buffer, " is packed in panels of ", packed.width, " of ",
                        Axis(packed.axis));
  }

  std::string Bounded(AxisId axis) const {
    return absl::StrCat(Axis(axis), " < ", kernel_.extents[axis].ToString());
  }

 private:
  std::string TailOf(const Steps& steps) const {
    const Dim& extent = kernel_.extents[steps.axis];
    if (IsMultiple(extent, steps.width) || (steps.tail == Tail::kExact && extent.is_constant()))
      return "";
    if (steps.tail == Tail::kAlone) return ", in one masked step";
    if (steps.tail == Tail::kOverrun) return ", past its end";
    return absl::StrCat(", then ", steps.tail_width, steps.tail_width > 1 ? " masked" : "");
  }

  std::string Named(const Slot& slot, bool with_index = true) const {
    const Accumulator& own = schedule_.accumulators[slot.accumulator];
    absl::string_view kind = own.level == Accumulator::Level::kBlock ? "block" : "total";
    if (own.level == Accumulator::Level::kFold) kind = "fold";
    if (own.place == Accumulator::Place::kPartials) kind = "partial";
    const bool is_array = own.place != Accumulator::Place::kRegisters || own.length != 0;
    return absl::StrCat(kind, slot.accumulator,
                        is_array && with_index ? "[" + ToString(slot.index) + "]" : "");
  }

  std::string Each(const Slot& slot, absl::FunctionRef<std::string(int reduction)> text) const {
    return absl::StrJoin(schedule_.accumulators[slot.accumulator].reductions, ", ",
                         [&](std::string* out, int id) { *out += text(id); });
  }

  const Schedule& schedule_;
  const Kernel& kernel_;
  StageId stage_;
};

void Print(const Schedule& schedule, const Body& body, const std::string& indent,
           std::string& text) {
  for (const Node& node : body) {
    absl::StrAppend(&text, indent, std::visit(Line(schedule, node.stage), node.action),
                    node.body.empty() ? "\n" : ":\n");
    Print(schedule, node.body, indent + "  ", text);
  }
}

// The counts and lengths of chunks are long formulas, and stand in many lines.
std::string WithNamesForLongSizes(const Schedule& schedule, std::string text) {
  constexpr size_t kLongSize = 16;
  std::vector<std::string> sizes;
  for (const Node* node : AllOf<Piece>(schedule.phases.front().body)) {
    sizes.push_back(schedule.kernel.extents[node->As<Piece>()->number].ToString());
    sizes.push_back(node->As<Piece>()->length.ToString());
  }
  std::string names;
  for (size_t i = 0; i < sizes.size(); ++i) {
    if (sizes[i].size() < kLongSize) continue;
    const std::string name = absl::StrCat(i % 2 == 0 ? "$count" : "$length", i / 2);
    text = absl::StrReplaceAll(text, {{sizes[i], name}});
    absl::StrAppend(&names, "  ", name, " = ", sizes[i], "\n");
  }
  return names + text;
}

std::string SummaryOfStage(const Schedule& schedule, StageId stage) {
  const Body& body = schedule.phases.front().body;
  std::string text = absl::StrCat("[",
                                  absl::StrJoin(schedule.kernel.stages[stage].axes, ",",
                                                [&](std::string* out, AxisId axis) {
                                                  *out += schedule.kernel.extents[axis].ToString();
                                                }),
                                  "]");
  if (const int lanes = LanesOf(schedule, stage); lanes > 1)
    absl::StrAppend(&text, " in ", lanes, " lanes");
  for (const Node* node : AllOf<Pieces>(body)) {
    if (node->stage == stage && node->As<Pieces>()->cut == Cut::kTile)
      absl::StrAppend(&text, ", tiles of ", node->As<Pieces>()->length.ToString());
    if (node->stage == stage && node->As<Pieces>()->abreast.blocks > 1)
      absl::StrAppend(&text, ", ", node->As<Pieces>()->abreast.blocks, " blocks abreast");
    if (node->stage == stage && node->As<Pieces>()->cut == Cut::kSwath) text += ", in swaths";
  }
  for (const Node* node : AllOf<Steps>(body)) {
    const std::vector<const Node*> patches = AllOf<Unrolled>(node->body);
    if (node->stage == stage && node->As<Steps>()->start && !patches.empty())
      return absl::StrCat(text.substr(0, text.find(']') + 1), " in patches of ",
                          patches.front()->As<Unrolled>()->count, " by ", node->As<Steps>()->width);
  }
  if (std::ranges::count(AllOf<Transposition>(body), stage, &Node::stage) > 0)
    text += ", rows transposed";
  return text;
}

}  // namespace

std::string ToString(const Schedule& schedule) {
  std::string text = ToString(schedule.kernel.exprs);
  for (const Phase& phase : schedule.phases) {
    absl::StrAppend(
        &text, "  in parallel ", Line(schedule, kRoot).Bounded(phase.axis),
        phase.condition.is_constant() ? "" : ", if " + phase.condition.ToString() + " > 0", ":\n");
    Print(schedule, phase.body, "    ", text);
  }
  return WithNamesForLongSizes(schedule, std::move(text));
}

std::string Summary(const Schedule& schedule) {
  std::vector<std::string> parts;
  for (StageId stage = 0; stage < std::ssize(schedule.kernel.stages); ++stage) {
    if (!schedule.kernel.stages[stage].axes.empty())
      parts.push_back(SummaryOfStage(schedule, stage));
  }
  const Body& body = schedule.phases.front().body;
  if (StoresBlocks(schedule)) return absl::StrJoin(parts, "; ") + "; blocks stored";
  for (const Node* node : AllOf<Piece>(body))
    parts.push_back(absl::StrCat("in ", Name(node->As<Piece>()->cut), "s"));
  parts.erase(std::unique(parts.begin(), parts.end()), parts.end());
  if (!AllOf<Packed>(body).empty()) parts.emplace_back("constants packed");
  return parts.empty() ? "one element" : absl::StrJoin(parts, "; ");
}

}  // namespace smelt::tree
