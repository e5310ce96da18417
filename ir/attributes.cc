#include "ir/attributes.h"

#include <algorithm>
#include <array>
#include <bit>
#include <complex>
#include <tuple>

#include "absl/hash/hash.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "ir/graph.h"
#include "ir/types/text.h"

namespace smelt {
namespace {

struct AttrInfo {
  absl::string_view name;
  AttrKind kind;
  absl::string_view summary;
};

// In the order of Attr.
constexpr std::array<AttrInfo, static_cast<int>(Attr::kStrict) + 1> kAttrs = {{
    {"axes", AttrKind::kAxes,
     "A list of axes, where -1 is the last. By default a reduction takes all, and a window or "
     "padding the last ones"},
    {"axis", AttrKind::kInteger, "An axis, where -1 is the last"},
    {"keep_dims", AttrKind::kBool, "Whether reduced axes stay, with size 1. Default false"},
    {"accumulate", AttrKind::kDType,
     "The least precision to compute in: native (default), bf16, f32 or f64"},
    {"ddof", AttrKind::kScalar, "A variance divides by the count less this. Default 0"},
    {"last", AttrKind::kBool, "Whether a tie goes to the last position. Default false"},
    {"combine", AttrKind::kSubgraph, "A graph of elementwise nodes from two scalars to one"},
    {"identity", AttrKind::kScalar, "The value that combine leaves the other unchanged by"},
    {"min", AttrKind::kScalar, "The lower bound"},
    {"max", AttrKind::kScalar, "The upper bound"},
    {"alpha", AttrKind::kScalar, "The slope below zero. Default 0.01"},
    {"approximate", AttrKind::kString, "none (default) or tanh"},
    {"epsilon", AttrKind::kScalar, "What is added under the root. Default 1e-5"},
    {"dtype", AttrKind::kDType, "The result's dtype"},
    {"shape", AttrKind::kShape,
     "The result's sizes: numbers, or expressions in the inputs' symbols"},
    {"value", AttrKind::kTensor, "Nested lists, or one element that fills the shape"},
    {"perm", AttrKind::kAxes, "The operand's axis for each of the result's. Reversed by default"},
    {"start", AttrKind::kDim, "The first position"},
    {"stop", AttrKind::kDim, "The position after the last"},
    {"step", AttrKind::kInteger, "The distance between positions. Default 1"},
    {"length", AttrKind::kDim, "The number of positions"},
    {"of", AttrKind::kString, "sum (default), prod, mean, variance, min, max or logsumexp"},
    {"skip_nan", AttrKind::kBool, "Whether NaN elements are left out. Default false"},
    {"exclusive", AttrKind::kBool, "Whether each result leaves out its own element. Default false"},
    {"reverse", AttrKind::kBool,
     "Whether it runs from the last element to the first. Default false"},
    {"descending", AttrKind::kBool, "Whether the greatest comes first. Default false"},
    {"nan_first", AttrKind::kBool, "Whether NaN comes before all numbers"},
    {"k", AttrKind::kDim, "How many elements to give"},
    {"smallest", AttrKind::kBool, "Whether to give the least instead. Default false"},
    {"q", AttrKind::kScalar, "From 0 for the least element to 1 for the greatest"},
    {"right", AttrKind::kBool, "Whether equal elements count as coming before. Default false"},
    {"is_prefix", AttrKind::kBool, "Whether all its true elements come before the false ones"},
    {"groups", AttrKind::kDim, "The number of groups. A convolution's default is 1"},
    {"non_negative", AttrKind::kBool,
     "Whether a negative index is an error, and does not count from the end"},
    {"bins", AttrKind::kInteger, "The number of bins"},
    {"before", AttrKind::kShape, "The padding at the start of each axis. Default 0"},
    {"after", AttrKind::kShape, "The padding at the end of each axis. Default 0"},
    {"mode", AttrKind::kString, "constant (default), edge, reflect, symmetric or wrap"},
    {"fill", AttrKind::kScalar, "The element of constant padding. Default 0"},
    {"sizes", AttrKind::kShape, "A window's size on each axis"},
    {"steps", AttrKind::kAxes, "The distance between windows on each axis. Default 1"},
    {"dilations", AttrKind::kAxes,
     "The distance between a window's elements on each axis. Default 1"},
    {"reduction", AttrKind::kString,
     "For scatter: set (default), sum, min or max. For pool: max (default), min, mean or sum"},
    {"equation", AttrKind::kString, "Such as ij,jk->ik"},
    {"strict", AttrKind::kBool, "Whether the run fails if a size that stays is 1. Default false"},
}};

// Larger tensors are neither compared nor printed element by element.
constexpr int64_t kSmallTensorSize = 16;

using ScalarBits = std::tuple<size_t, uint64_t, uint64_t>;

ScalarBits Bits(const Scalar& scalar) {
  std::array<uint64_t, 2> words = {};
  std::visit(
      [&]<typename T>(const T& value) {
        if constexpr (std::is_same_v<T, std::complex<double>>) {
          words = {std::bit_cast<uint64_t>(value.real()), std::bit_cast<uint64_t>(value.imag())};
        } else {
          words[0] = std::bit_cast<uint64_t>(value);
        }
      },
      scalar);
  return {scalar.index(), words[0], words[1]};
}

// What identifies a value: equal keys mean equal values.
template <typename T>
T Key(const T& value) {
  return value;
}
ScalarBits Key(const Scalar& scalar) { return Bits(scalar); }
auto Key(const Tensor& tensor) {
  const bool small = tensor.size() <= kSmallTensorSize;
  std::vector<ScalarBits> elements;
  for (int64_t i = 0; small && i < tensor.size(); ++i) elements.push_back(Bits(tensor.Get(i)));
  return std::tuple(tensor.dtype, tensor.shape, elements, small ? nullptr : tensor.data,
                    small ? Extents() : tensor.strides);
}

std::string Text(bool value) { return value ? "true" : "false"; }
std::string Text(int64_t value) { return absl::StrCat(value); }
std::string Text(DType dtype) { return std::string(Name(dtype)); }
std::string Text(const Dim& dim) { return dim.ToString(); }
std::string Text(const std::string& text) { return Printable(text); }

std::string Text(const Scalar& scalar) {
  constexpr std::array kWidest = {DType::kI64, DType::kU64, DType::kF64, DType::kC128};
  return ToString(scalar, kWidest[scalar.index()]);
}

template <typename T>
std::string Text(const std::vector<T>& list) {
  const auto append = [](std::string* out, const T& item) { out->append(Text(item)); };
  return absl::StrCat("[", absl::StrJoin(list, ",", append), "]");
}

std::string Text(const Tensor& tensor) {
  if (tensor.rank() == 0) return ToString(tensor.Get(0), tensor.dtype);
  if (tensor.size() > kSmallTensorSize) return "[...]";
  std::vector<std::string> elements;
  for (int64_t i = 0; i < tensor.size(); ++i) {
    elements.push_back(ToString(tensor.Get(i), tensor.dtype));
  }
  return Text(elements);
}

std::string Text(const Subgraph& graph) {
  std::vector<std::string> ops;
  for (const Node& node : graph->nodes) {
    if (!node.operands.empty()) ops.emplace_back(Name(node.op));
  }
  return Text(ops);
}

}  // namespace

absl::string_view Name(Attr attr) { return kAttrs[static_cast<int>(attr)].name; }
absl::string_view Summary(Attr attr) { return kAttrs[static_cast<int>(attr)].summary; }
AttrKind KindOf(Attr attr) { return kAttrs[static_cast<int>(attr)].kind; }

Attributes::Attributes(std::initializer_list<Entry> entries) {
  for (const Entry& entry : entries) Set(entry.first, entry.second);
}

void Attributes::Set(Attr attr, AttrValue value) {
  const auto place = std::ranges::lower_bound(entries_, attr, {}, &Entry::first);
  if (place != entries_.end() && place->first == attr) {
    place->second = std::move(value);
  } else {
    entries_.emplace(place, attr, std::move(value));
  }
}

void Attributes::Erase(Attr attr) {
  std::erase_if(entries_, [attr](const Entry& entry) { return entry.first == attr; });
}

bool Attributes::Has(Attr attr) const {
  return std::ranges::binary_search(entries_, attr, {}, &Entry::first);
}

bool operator==(const Attributes& a, const Attributes& b) {
  const auto same = [](const Attributes::Entry& left, const Attributes::Entry& right) {
    const auto same_value = [&]<typename T>(const T& value) {
      const T* other = std::get_if<T>(&right.second);
      return other != nullptr && Key(value) == Key(*other);
    };
    return left.first == right.first && std::visit(same_value, left.second);
  };
  return std::ranges::equal(a.entries_, b.entries_, same);
}

size_t Attributes::Hash() const {
  size_t hash = 0;
  for (const Entry& entry : entries_) {
    hash =
        std::visit([&](const auto& value) { return absl::HashOf(hash, entry.first, Key(value)); },
                   entry.second);
  }
  return hash;
}

std::string ToString(const Attributes& attributes) {
  std::string text;
  for (const auto& [attr, value] : attributes.entries()) {
    absl::StrAppend(&text, " ", Name(attr), "=",
                    std::visit([](const auto& held) { return Text(held); }, value));
  }
  return text;
}

}  // namespace smelt
