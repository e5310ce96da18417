// The graph within a compiled file, which shares its constants with the code.

#ifndef SMELT_FRONTENDS_CARRIED_GRAPH_H_
#define SMELT_FRONTENDS_CARRIED_GRAPH_H_

#include <iosfwd>
#include <string>

#include "absl/status/statusor.h"
#include "frontends/fixed_inputs.h"
#include "ir/packed_graph.h"
#include "runtime/files/input_file.h"
#include "runtime/plan.h"

namespace smelt {

// The plans are as WritePlans takes them. The stream's state is for the caller to check.
absl::Status WriteCompiledFile(const PackedGraph& graph, absl::Span<const Plan* const> plans,
                               std::ostream& out);

// As ParseGraphFile.
absl::StatusOr<Graph> ParseCarriedGraph(const InputFile& file, FixedInputs* fixed,
                                        const Limits& limits,
                                        absl::Span<const std::string> outputs);

}  // namespace smelt

#endif  // SMELT_FRONTENDS_CARRIED_GRAPH_H_
