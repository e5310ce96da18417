#ifndef SMELT_IR_ATTRIBUTES_H_
#define SMELT_IR_ATTRIBUTES_H_

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "absl/strings/string_view.h"
#include "ir/types/tensor.h"

namespace smelt {

struct Graph;

enum class Attr : uint8_t {
  kAxes,         // Axes
  kAxis,         // int64_t
  kKeepDims,     // bool
  kAccumulate,   // DType; absent for "native"
  kDdof,         // Scalar
  kLast,         // bool
  kCombine,      // Subgraph
  kIdentity,     // Scalar
  kMin,          // Scalar
  kMax,          // Scalar
  kAlpha,        // Scalar
  kApproximate,  // std::string: "none" or "tanh"
  kEpsilon,      // Scalar
  kDType,        // DType
  kShape,        // Shape
  kValue,        // Tensor
  kPerm,         // Axes
  kStart,        // Dim
  kStop,         // Dim
  kStep,         // int64_t
  kLength,       // Dim; only shape inference sets it, in place of `stop`
  kOf,           // std::string: a reduction's name without "reduce_"
  kSkipNan,      // bool
  kExclusive,    // bool
  kReverse,      // bool
  kDescending,   // bool
  kNanFirst,     // bool; like a sort's `last`, `start` and `length`, it is in no file
  kK,            // Dim
  kSmallest,     // bool
  kQ,            // Scalar
  kRight,        // bool
  kIsPrefix,     // bool; only searchsorted sets it, on a sum of bools
  kGroups,       // Dim
  kNonNegative,  // bool
  kBins,         // int64_t
  kBefore,       // Shape
  kAfter,        // Shape
  kMode,         // std::string
  kFill,         // Scalar
  kSizes,        // Shape
  kSteps,        // Axes
  kDilations,    // Axes
  kReduction,    // std::string
  kEquation,     // std::string
  kStrict,       // bool
};

using Axes = std::vector<int64_t>;
using Subgraph = std::shared_ptr<const Graph>;
using AttrValue =
    std::variant<bool, int64_t, Scalar, DType, Dim, Axes, Shape, std::string, Tensor, Subgraph>;

// Which alternative of AttrValue an attribute holds, in the same order.
enum class AttrKind : uint8_t {
  kBool,
  kInteger,
  kScalar,
  kDType,
  kDim,
  kAxes,
  kShape,
  kString,
  kTensor,
  kSubgraph,
};

absl::string_view Name(Attr attr);
absl::string_view Summary(Attr attr);
AttrKind KindOf(Attr attr);

class Attributes {
 public:
  using Entry = std::pair<Attr, AttrValue>;

  Attributes() = default;
  Attributes(std::initializer_list<Entry> entries);

  void Set(Attr attr, AttrValue value);
  void Erase(Attr attr);

  bool Has(Attr attr) const;
  // Null if absent.
  template <typename T>
  const T* Find(Attr attr) const {
    for (const Entry& entry : entries_) {
      if (entry.first == attr) return std::get_if<T>(&entry.second);
    }
    return nullptr;
  }
  // For a bool that is false if absent.
  bool Holds(Attr attr) const { return Has(attr) && Get<bool>(attr); }
  // For attributes that shape inference guarantees.
  template <typename T>
  const T& Get(Attr attr) const {
    return *Find<T>(attr);
  }

  // In the order of Attr.
  const std::vector<Entry>& entries() const { return entries_; }

  // Numbers compare by their bits, small tensors by their elements, others by identity.
  friend bool operator==(const Attributes& a, const Attributes& b);
  size_t Hash() const;

 private:
  std::vector<Entry> entries_;
};

// Such as " axes=[0,2] keep_dims=true": a space before each attribute.
std::string ToString(const Attributes& attributes);

}  // namespace smelt

#endif  // SMELT_IR_ATTRIBUTES_H_
