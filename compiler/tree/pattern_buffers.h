#ifndef SMELT_COMPILER_TREE_PATTERN_BUFFERS_H_
#define SMELT_COMPILER_TREE_PATTERN_BUFFERS_H_

#include <cstdint>
#include <utility>
#include <variant>
#include <vector>

#include "ir/types/panels.h"

namespace smelt {

// A copy of a constant, in the order in which a product reads it.
struct Packing {
  int buffer;
  Panels panels;

  friend bool operator==(const Packing&, const Packing&) = default;
  template <typename H>
  friend H AbslHashValue(H state, const Packing& packing) {
    return H::combine(std::move(state), packing.buffer, packing.panels);
  }
};

// A pattern's buffers, and after them those that its schedules ask for.
class PatternBuffers {
 public:
  // A packed constant, or the bytes of a temporary.
  using Request = std::variant<Packing, Dim>;

  explicit PatternBuffers(std::vector<bool> is_constant) : is_constant_(std::move(is_constant)) {}

  bool IsConstant(int buffer) const { return is_constant_[buffer]; }
  int size() const { return static_cast<int>(is_constant_.size() + requests_.size()); }

  int Add(Request request) {
    requests_.push_back(std::move(request));
    return size() - 1;
  }
  // For a buffer that Add gave.
  const Request& request(int buffer) const { return requests_[buffer - is_constant_.size()]; }

 private:
  std::vector<bool> is_constant_;
  std::vector<Request> requests_;
};

}  // namespace smelt

#endif  // SMELT_COMPILER_TREE_PATTERN_BUFFERS_H_
