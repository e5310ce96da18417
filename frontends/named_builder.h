#ifndef SMELT_FRONTENDS_NAMED_BUILDER_H_
#define SMELT_FRONTENDS_NAMED_BUILDER_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "ir/graph_builder.h"
#include "ir/types/hash_tables.h"

namespace smelt {

// Builds a graph in the terms of the graph format: by names, with attributes as JSON.
class NamedBuilder {
 public:
  struct Operand {
    std::string text;
    // Otherwise it is a name.
    bool is_number = false;
  };

  explicit NamedBuilder(Graph graph = {});

  absl::Status AddInput(const std::string& name, TensorType type, Layout layout);
  absl::Status AddConstant(const std::string& name, Tensor value);
  // `attributes` is a JSON object, or empty.
  absl::Status AddNode(const std::string& name, const std::string& op,
                       const std::vector<Operand>& operands, absl::string_view attributes);
  absl::Status AddOutput(const std::string& name, Layout layout,
                         const std::optional<std::string>& alias);

  absl::StatusOr<NodeId> Find(const std::string& name) const;
  void SetLimits(const Limits& limits) { builder_.SetLimits(limits); }
  absl::Status SetTypicalSize(const std::string& symbol, int64_t size) {
    return builder_.SetTypicalSize(symbol, size);
  }
  const Graph& graph() const { return builder_.graph(); }

 private:
  absl::Status CheckNewName(const std::string& name) const;
  absl::Status Record(const std::string& name, const absl::StatusOr<NodeId>& node);

  GraphBuilder builder_;
  HashMap<std::string, NodeId> nodes_;
  HashSet<NodeId> outputs_;
};

}  // namespace smelt

#endif  // SMELT_FRONTENDS_NAMED_BUILDER_H_
