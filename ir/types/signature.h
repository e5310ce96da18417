#ifndef SMELT_IR_TYPES_SIGNATURE_H_
#define SMELT_IR_TYPES_SIGNATURE_H_

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "ir/types/tensor.h"
#include "ir/types/tensor_type.h"

namespace smelt {

// An input or an output of a graph.
struct Port {
  std::string name;
  TensorType type;
  Layout layout = Layout::kRowMajor;
  // For an output: the position of the input that it may share a buffer with.
  std::optional<int> alias;
};

// A condition on the symbols that shape inference could not prove, checked at each run.
struct Guard {
  enum class Kind : uint8_t { kEqual, kAtMost };

  Kind kind;
  Dim left;
  Dim right;
  // Names the file and the node, and says what is wrong. The values found are added to it.
  std::string message;
};

// What a caller must know of a graph to run it. The interpreter and the runtime share it.
struct Signature {
  // The graph's file, for messages. May be empty.
  std::string source;
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  std::vector<Guard> guards;
};

// The symbols in the inputs' shapes.
std::set<std::string> SymbolsOf(const Signature& signature);

// The same status with the graph's file before its message.
absl::Status WithSource(const Signature& signature, const absl::Status& status);

// For a run on these inputs, in their declared layouts.
absl::StatusOr<std::vector<Tensor>> AllocateOutputs(const Signature& signature,
                                                    absl::Span<const TensorView> inputs);

// Stands for the byte stride of an axis of an input whose layout is kStrided, or that is read as a
// view. No user's symbol can have its name. It may be negative, so it must stay out of Min and Max.
Dim StrideSymbol(int input, int axis);
bool IsStrideSymbol(const Dim& dim);

// The symbols' values for one run.
class SymbolValues {
 public:
  // Allocates only for a name not seen before.
  void Set(absl::string_view name, int64_t value);
  std::optional<int64_t> Find(absl::string_view name) const;

  // Takes the symbols, strides included, from the inputs, after checking their number, dtypes and
  // shapes; then checks the guards. Allocates nothing when it succeeds a second time.
  absl::Status Bind(const Signature& signature, absl::Span<const TensorView> inputs);

  absl::StatusOr<int64_t> Evaluate(const Dim& dim) const;
  absl::StatusOr<Extents> Evaluate(const Shape& shape) const;
  // Whether `shape` evaluates to `extents`. Allocates nothing.
  bool Matches(const Shape& shape, const Extents& extents) const;

 private:
  struct Entry {
    int64_t value = 0;
    // The input that gave the value in the latest Bind.
    std::optional<int> input;
  };

  Entry& FindOrAdd(absl::string_view name);
  absl::Status BindInputs(absl::Span<const Port> ports, absl::Span<const TensorView> inputs);
  absl::Status BindSymbols(absl::Span<const Port> ports, int input, const TensorView& view);
  absl::Status Check(const Guard& guard) const;
  // Such as ", where n = 3".
  std::string Describe(absl::Span<const Dim> dims) const;

  std::map<std::string, Entry, std::less<>> values_;
};

}  // namespace smelt

#endif  // SMELT_IR_TYPES_SIGNATURE_H_
