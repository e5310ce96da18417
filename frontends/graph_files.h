// Graphs to and from files of every kind. A file's contents tell its kind, and not its name.

#ifndef SMELT_FRONTENDS_GRAPH_FILES_H_
#define SMELT_FRONTENDS_GRAPH_FILES_H_

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "frontends/fixed_inputs.h"
#include "ir/graph.h"
#include "ir/types/device.h"
#include "runtime/files/input_file.h"

namespace smelt {

// Stops reading as soon as the file is seen to pass a limit.
absl::StatusOr<InputFile> OpenGraphFile(const std::string& path, const Limits& limits);

// The graph owns all that it holds. If `file` has no name, no other file is opened.
// Any `outputs` replace the graph's own, and what they do not need is left out. The weights in an
// ONNX `file` cannot be read again.
absl::StatusOr<Graph> ParseGraphFile(const InputFile& file, FixedInputs* fixed = nullptr,
                                     const Limits& limits = {},
                                     absl::Span<const std::string> outputs = {});
// What the code in a compiled file is for. Nothing for any other file.
std::optional<Device> DeviceOfCode(const InputFile& file);

absl::StatusOr<Graph> ReadGraph(const std::string& path, FixedInputs* fixed = nullptr);

// Writes the whole file or leaves the old one. The graph gets its large constants beside it
// as .npy files, unless `path` is a pipe, a device or a link.
absl::Status SaveGraph(const Graph& graph, const std::string& path);

}  // namespace smelt

#endif  // SMELT_FRONTENDS_GRAPH_FILES_H_
