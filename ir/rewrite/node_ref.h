#ifndef SMELT_IR_REWRITE_NODE_REF_H_
#define SMELT_IR_REWRITE_NODE_REF_H_

#include <vector>

#include "absl/status/status.h"
#include "ir/graph.h"

namespace smelt {

class NodeMaker;

// A node of the graph that a NodeMaker is making.
class NodeRef {
 public:
  NodeRef(NodeMaker& maker, NodeId id) : maker_(&maker), id_(id) {}

  NodeMaker& maker() const { return *maker_; }
  NodeId id() const { return id_; }

  // Valid only until the next node is added. The other accessors give copies.
  const Node& node() const;
  Op op() const { return node().op; }
  DType dtype() const { return node().type.dtype; }
  Shape shape() const { return node().type.shape; }
  int rank() const { return node().type.rank(); }
  NodeRef operand(int i) const { return {*maker_, node().operands[i]}; }
  std::vector<NodeRef> operands() const;
  template <typename T>
  T attribute(Attr attr) const {
    return node().attributes.Get<T>(attr);
  }

  friend bool operator==(NodeRef a, NodeRef b) { return a.id_ == b.id_; }

 private:
  NodeMaker* maker_;
  NodeId id_;
};

using NodeRefs = std::vector<NodeRef>;

// What formulae add their nodes to. Adding one cannot fail, so that they read as arithmetic; the
// maker keeps the first error for later.
class NodeMaker {
 public:
  NodeMaker() = default;
  NodeMaker(const NodeMaker&) = delete;
  NodeMaker& operator=(const NodeMaker&) = delete;
  virtual ~NodeMaker() = default;

  virtual NodeRef Add(Op op, const NodeRefs& operands, Attributes attributes = {}) = 0;
  // Does nothing if the status is OK.
  virtual void Fail(const absl::Status& status) = 0;
  virtual const Graph& graph() const = 0;
};

inline const Node& NodeRef::node() const { return maker_->graph()[id_]; }

inline NodeRefs NodeRef::operands() const {
  NodeRefs refs;
  for (const NodeId operand : node().operands) refs.emplace_back(*maker_, operand);
  return refs;
}

}  // namespace smelt

#endif  // SMELT_IR_REWRITE_NODE_REF_H_
