#ifndef SMELT_FRONTENDS_ONNX_NEEDED_NODES_H_
#define SMELT_FRONTENDS_ONNX_NEEDED_NODES_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "ir/types/hash_tables.h"
#include "onnx/onnx.pb.h"

namespace smelt::onnx_import {

using Nodes = google::protobuf::RepeatedPtrField<onnx::NodeProto>;

// What some outputs of a graph or a function depend on.
struct Needed {
  // Each after those that it uses.
  std::vector<const onnx::NodeProto*> nodes;
  // The outputs, and every value that the nodes and their subgraphs use.
  HashSet<std::string> names;
};

absl::StatusOr<Needed> FindNeeded(const Nodes& nodes, absl::Span<const std::string> outputs);

std::vector<std::string> OutputNames(const onnx::GraphProto& graph);

// A node need have no name, and then goes by its first output.
std::string NameOf(const onnx::NodeProto& node);

}  // namespace smelt::onnx_import

#endif  // SMELT_FRONTENDS_ONNX_NEEDED_NODES_H_
