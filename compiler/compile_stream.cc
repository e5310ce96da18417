#include "compiler/compile_stream.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "compiler/passes/pipeline.h"
#include "compiler/streaming/split.h"
#include "compiler/streaming/version_1.h"
#include "ir/types/status.h"
#include "runtime/compiled_file/checksum.h"

namespace smelt {
namespace {

// Equal elements count as one, whether or not they are stored so.
absl::StatusOr<uint64_t> ElementsChecksum(const Tensor& value) {
  const size_t element = ByteSize(value.dtype);
  if (value.size() > 0 && std::ranges::count(value.strides, 0) == value.rank())
    return Checksum({reinterpret_cast<const char*>(value.data), element});
  SMELT_ASSIGN_OR_RETURN(const Tensor dense, Tensor::WithLayout(value, Layout::kRowMajor));
  const absl::string_view bytes(reinterpret_cast<const char*>(dense.data), dense.size() * element);
  const bool repeats = !bytes.empty() && absl::StartsWith(bytes, bytes.substr(element));
  return Checksum(repeats ? bytes.substr(0, element) : bytes);
}

enum class TracedCopies : uint8_t { kCounted, kSkipped };

// Of what the outputs compute, whatever the order of the nodes. Saved states hold it, so it must
// never change for a graph, and neither may the texts that go into it.
absl::StatusOr<uint64_t> Fingerprint(const Graph& graph, TracedCopies copies) {
  std::vector<uint64_t> prints;
  for (const Node& node : graph.nodes) {
    if (copies == TracedCopies::kSkipped && IsTracedCopy(graph, node)) {
      prints.push_back(prints[node.operands[0]]);
      continue;
    }
    std::string text = absl::StrCat(Name(node.op), " ", ToString(node.type), " ",
                                    node.op == OpKind::kInput ? node.origin.name : "");
    Attributes attributes = node.attributes;
    if (const auto* value = node.attributes.Find<Tensor>(Attr::kValue)) {
      SMELT_ASSIGN_OR_RETURN(const uint64_t elements, ElementsChecksum(*value));
      absl::StrAppend(&text, elements);
      attributes = {};
    }
    if (const auto* combine = node.attributes.Find<Subgraph>(Attr::kCombine)) {
      SMELT_ASSIGN_OR_RETURN(const uint64_t of_combine, Fingerprint(**combine, copies));
      absl::StrAppend(&text, of_combine);
      attributes.Erase(Attr::kCombine);
    }
    text += ToString(attributes);
    for (const NodeId operand : node.operands) absl::StrAppend(&text, " ", prints[operand]);
    prints.push_back(Checksum(text));
  }
  std::string text;
  for (const GraphOutput& output : graph.outputs) absl::StrAppend(&text, prints[output.node], " ");
  return Checksum(text);
}

}  // namespace

absl::StatusOr<std::shared_ptr<const Stream>> CompileStream(const Graph& graph,
                                                            const std::string& dim,
                                                            const CompileOptions& options) {
  if (options.fixed_symbols.Find(dim))
    return UserError("the symbol to stream along cannot also be fixed");
  // Written out, a variance would need its means before the first row.
  const auto kept = [](const Node& node, const NodeRefs&) {
    return node.op == Composite::kGroupVariance;
  };
  SMELT_ASSIGN_OR_RETURN(const Graph simplified,
                         RunGraphPasses(graph, options.fixed_symbols, kept));
  SMELT_ASSIGN_OR_RETURN(SplitGraph split, SplitAlong(simplified, dim));

  auto stream = std::make_shared<Stream>();
  for (const auto& [part, program] :
       {std::pair(&split.fold, &stream->fold), std::pair(&split.merge, &stream->merge),
        std::pair(&split.finish, &stream->finish)}) {
    SMELT_ASSIGN_OR_RETURN(Plan plan, Compile(*part, options));
    SMELT_ASSIGN_OR_RETURN(*program, Program::Load(std::move(plan)));
  }
  stream->dim = dim;
  stream->symbols = std::move(split.symbols);
  SMELT_ASSIGN_OR_RETURN(const uint64_t of_graph, Fingerprint(graph, TracedCopies::kCounted));
  const auto with_parts = [&](uint64_t of_nodes, const std::vector<bool>& has_part) {
    std::string text = absl::StrCat(of_nodes, " ", dim);
    for (size_t i = 0; i < has_part.size(); ++i) {
      if (has_part[i])
        absl::StrAppend(&text, " ", split.part_names[i], " ", ToString(stream->parts()[i].type));
    }
    return Checksum(text);
  };
  stream->fingerprint = with_parts(of_graph, std::vector(split.part_names.size(), true));
  stream->version_1.has_part = split.in_version_1;
  if (IsAsInVersion1(graph)) {
    SMELT_ASSIGN_OR_RETURN(const uint64_t uncopied, Fingerprint(graph, TracedCopies::kSkipped));
    stream->version_1.fingerprints = {with_parts(of_graph, split.in_version_1),
                                      with_parts(uncopied, split.in_version_1)};
  }
  return stream;
}

}  // namespace smelt
