#include "frontends/graph_files.h"

#include <filesystem>

#include "frontends/carried_graph.h"
#include "frontends/json/graph_reader.h"
#include "frontends/json/graph_writer.h"
#include "frontends/npy/npy.h"
#include "frontends/onnx/import.h"
#include "ir/types/status.h"
#include "ir/types/text.h"
#include "runtime/compiled_file/plan_sections.h"
#include "runtime/files/output_files.h"

namespace smelt {
namespace {

// A larger constant is slow to read as text, and buries the nodes.
constexpr int64_t kMostElementsAsText = 1024;

absl::Status CheckGraphFileSize(const InputFile& start, int64_t size, const Limits& limits) {
  SMELT_RETURN_IF_ERROR(CheckLimit(limits, &Limits::file_bytes, size, "the file"));
  if (HasCompiledFileMagic(start.bytes)) return absl::OkStatus();
  if (LooksLikeOnnx(start)) return CheckOnnxSize(size);
  return CheckLimit(limits, &Limits::json_bytes, size, "the file");
}

}  // namespace

absl::StatusOr<InputFile> OpenGraphFile(const std::string& path, const Limits& limits) {
  return InputFile::Open(path, InputFile::Access::kShareOrRead,
                         [&](absl::string_view start, int64_t size) {
                           return CheckGraphFileSize({path, start}, size, limits);
                         });
}

absl::StatusOr<Graph> ParseGraphFile(const InputFile& file, FixedInputs* fixed,
                                     const Limits& limits, absl::Span<const std::string> outputs) {
  SMELT_RETURN_IF_ERROR(
      WithContext(Printable(file.name), CheckGraphFileSize(file, std::ssize(file.bytes), limits)));
  if (HasCompiledFileMagic(file.bytes)) return ParseCarriedGraph(file, fixed, limits, outputs);
  if (LooksLikeOnnx(file)) return ImportOnnx(file, fixed, limits, outputs);
  return ParseGraph(file.bytes, file.name, fixed, nullptr, limits, outputs);
}

std::optional<Device> DeviceOfCode(const InputFile& file) {
  const absl::StatusOr<Sections> sections = Sections::Locate(file);
  return sections.ok() ? std::optional(DeviceOf(*sections)) : std::nullopt;
}

absl::StatusOr<Graph> ReadGraph(const std::string& path, FixedInputs* fixed) {
  SMELT_ASSIGN_OR_RETURN(const InputFile file, OpenGraphFile(path, {}));
  return ParseGraphFile(file, fixed);
}

absl::Status SaveGraph(const Graph& graph, const std::string& path) {
  const std::filesystem::path place = path;
  std::error_code missing;
  const bool is_stream =
      std::filesystem::is_other(place, missing) || std::filesystem::is_symlink(place, missing);
  OutputFiles files;
  absl::Status status;
  int count = 0;
  const ConstantSink beside = [&](const Tensor& value) -> std::optional<std::string> {
    if (is_stream || value.size() <= kMostElementsAsText) return std::nullopt;
    std::string name = absl::StrCat(place.stem().string(), ".constant", count++, ".npy");
    status.Update(files.Add(place.parent_path() / name,
                            [&](std::ostream& out) { return WriteNpy(value, out); }));
    return name;
  };
  SMELT_RETURN_IF_ERROR(files.Add(path, [&](std::ostream& out) {
    WriteGraph(graph, out, beside);
    return status;
  }));
  return files.Commit();
}

}  // namespace smelt
