#include "frontends/graph_files.h"

#include <sstream>

#include "absl/strings/numbers.h"
#include "frontends/json/graph_reader.h"
#include "frontends/json/graph_writer.h"
#include "ir/types/status.h"
#include "ir/types/text.h"
#include "runtime/compiled_file/plan_sections.h"
#include "runtime/files/output_files.h"

namespace smelt {
namespace {

// In a compiled file, a constant's "file" is the number of a section.
absl::StatusOr<Graph> ParseCarriedGraph(const InputFile& file, FixedInputs* fixed) {
  const absl::StatusOr<Sections> sections = Sections::Parse(file.bytes);
  if (!sections.ok()) return WithContext(Printable(file.name), sections.status());
  const ConstantStore store = [&](const std::string& name,
                                  const TensorType& type) -> absl::StatusOr<Tensor> {
    size_t section = 0;
    if (!absl::SimpleAtoi(name, &section)) return DamagedFile("a constant names no section");
    SMELT_ASSIGN_OR_RETURN(const Extents shape, SymbolValues().Evaluate(type.shape));
    return sections->ReadTensor(section, type.dtype, shape);
  };
  return ParseGraph((*sections)[kGraphSection], file.name, fixed, &store);
}

absl::Status SaveFile(const std::string& path, OutputFiles::Writer write) {
  OutputFiles files;
  SMELT_RETURN_IF_ERROR(files.Add(path, write));
  return files.Commit();
}

}  // namespace

absl::StatusOr<Graph> ParseGraphFile(const InputFile& file, FixedInputs* fixed) {
  if (HasCompiledFileMagic(file.bytes)) return ParseCarriedGraph(file, fixed);
  return ParseGraph(file.bytes, file.name, fixed);
}

absl::StatusOr<Graph> ReadGraph(const std::string& path, FixedInputs* fixed) {
  SMELT_ASSIGN_OR_RETURN(const InputFile file, InputFile::Open(path, InputFile::Access::kRead));
  return ParseGraphFile(file, fixed);
}

absl::Status SaveGraph(const Graph& graph, const std::string& path) {
  return SaveFile(path, [&](std::ostream& out) { return WriteGraph(graph, out); });
}

absl::Status SaveCompiledFile(const Graph& graph, const Plan& plan, const std::string& path) {
  SectionWriter sections;
  std::ostringstream text;
  text.exceptions(std::ios::badbit);  // Otherwise a failed allocation would cut the text short.
  SMELT_RETURN_IF_ERROR(WriteGraph(
      graph, text, [&](const Tensor& value) { return absl::StrCat(sections.AddTensor(value)); }));
  sections.Set(kGraphSection, std::move(text).str());
  WritePlan(plan, sections);
  return SaveFile(path, [&](std::ostream& out) { return sections.Write(out); });
}

}  // namespace smelt
