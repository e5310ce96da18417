#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "compiler/fusion/fusion.h"
#include "ir/types/text.h"

namespace smelt {
namespace {

std::string Label(const Buffer& buffer, const Signature& signature) {
  switch (buffer.kind) {
    case Buffer::Kind::kInput:
      return signature.inputs[buffer.index].name;
    case Buffer::Kind::kOutput:
      return signature.outputs[buffer.index].name;
    case Buffer::Kind::kConstant:
      return "constant";
    case Buffer::Kind::kTemporary:
      return absl::StrCat(buffer.bytes.ToString(), " bytes");
  }
  return "";
}

}  // namespace

std::string ToString(const FusedGraph& fused) {
  std::string text;
  for (size_t position = 0; position < fused.kernels.size(); ++position) {
    const Kernel& kernel = fused.kernels[position];
    absl::StrAppend(&text, "kernel ", position, ": ", Printable(absl::StrJoin(kernel.nodes, ", ")),
                    "\n", ToString(kernel));
  }
  for (const auto& [buffer, name, refusal] : fused.crossings) {
    absl::StrAppend(&text, "buffer", buffer, ", for ", Quoted(name),
                    ", is read back from memory: ", refusal.reason, "\n");
  }
  return text;
}

std::string ToDot(const FusedGraph& fused, const Signature& signature) {
  std::string text = "digraph {\n";
  std::vector<bool> drawn(fused.buffers.size());
  const auto vertex = [&](int buffer) {
    if (!drawn[buffer]) {
      absl::StrAppend(&text, "  buffer", buffer, " [label=\"",
                      DotText(Label(fused.buffers[buffer], signature)), "\"];\n");
    }
    drawn[buffer] = true;
    return absl::StrCat("buffer", buffer);
  };
  for (size_t position = 0; position < fused.kernels.size(); ++position) {
    const Kernel& kernel = fused.kernels[position];
    const std::string name = absl::StrCat("kernel", position);
    absl::StrAppend(&text, "  ", name, " [shape=box, label=\"kernel ", position);
    for (const std::string& node : kernel.nodes) absl::StrAppend(&text, "\\n", DotText(node));
    text += "\"];\n";
    for (int buffer : BuffersRead(kernel))
      text += absl::StrCat("  ", vertex(buffer), " -> ", name, ";\n");
    for (int buffer : BuffersWritten(kernel))
      text += absl::StrCat("  ", name, " -> ", vertex(buffer), ";\n");
  }
  return text + "}\n";
}

}  // namespace smelt
