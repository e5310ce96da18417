// A reduction's state between chunks, as tensors that ordinary nodes compute. It depends on no
// schedule and no CPU, so any machine can merge it. Its types are part of the format of saved
// states.

#ifndef SMELT_COMPILER_STREAMING_STATES_H_
#define SMELT_COMPILER_STREAMING_STATES_H_

#include <memory>

#include "ir/rewrite/node_ref.h"

namespace smelt {

// Each function is written in the streamed symbol, which stands for different rows in each.
class ChunkReducer {
 public:
  virtual ~ChunkReducer() = default;

  // The state of one chunk, from the node's operands. The symbol counts the chunk's rows.
  virtual NodeRefs Fold(const NodeRefs& operands) const = 0;
  // The rows of `b` follow those of `a`, which the symbol counts.
  virtual NodeRefs Merge(const NodeRefs& a, const NodeRefs& b) const = 0;
  // The node's value, in any dtype that holds it. The symbol counts all rows.
  virtual NodeRef Finish(const NodeRefs& state) const = 0;

  // A part that version 1 of saved states lacks is restored from one as zeros.
  virtual bool IsInVersion1(size_t /*part*/) const { return true; }
};

// For a node that combines the elements along `axis` of a first operand of type `data`. The node
// must outlive it.
std::unique_ptr<ChunkReducer> MakeChunkReducer(const Node& node, const TensorType& data,
                                               int64_t axis);

}  // namespace smelt

#endif  // SMELT_COMPILER_STREAMING_STATES_H_
