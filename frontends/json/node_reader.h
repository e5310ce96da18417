#ifndef SMELT_FRONTENDS_JSON_NODE_READER_H_
#define SMELT_FRONTENDS_JSON_NODE_READER_H_

#include <functional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "frontends/json/json.h"
#include "frontends/json/place.h"
#include "ir/graph_builder.h"

namespace smelt {

// Where constants' files are, if not in a folder. It gets a file's name and the declared type.
using ConstantStore = std::function<absl::StatusOr<Tensor>(const std::string& name, DType dtype,
                                                           const Extents& shape)>;

// What a node needs of the graph that it stands in.
struct NodeScope {
  GraphBuilder& builder;
  // Symbols to replace by their values.
  const SymbolValues& sizes;
  // Gives the node of a name that NamesUsedBy listed.
  absl::FunctionRef<NodeId(const Json& name)> find;
  absl::FunctionRef<absl::StatusOr<Graph>(const Json& graph, const Place& place)> read_subgraph;
  const ConstantStore* store = nullptr;
};

// The keys that a node of this op may have.
std::vector<absl::string_view> KeysOf(const OpInfo& info);

// Checks the op and the keys, which needs no operands.
absl::Status CheckSpelling(const Json& node, const Place& place);

// The strings in a node's object that name other nodes or inputs.
std::vector<const Json*> NamesUsedBy(const Json& node);

// Adds the node, after a constant for each number or tensor among its operands.
absl::StatusOr<NodeId> ReadNode(const Json& node, Origin origin, const Place& place,
                                const NodeScope& scope);

Dim Substitute(const Dim& dim, const SymbolValues& sizes);
Shape Substitute(Shape shape, const SymbolValues& sizes);

}  // namespace smelt

#endif  // SMELT_FRONTENDS_JSON_NODE_READER_H_
