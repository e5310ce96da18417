#ifndef SMELT_FRONTENDS_PYTHON_BINDING_GRAPH_H_
#define SMELT_FRONTENDS_PYTHON_BINDING_GRAPH_H_

#include <cstring>
#include <memory>
#include <string>
#include <tuple>
#include <variant>
#include <vector>

#include "frontends/python/binding/errors.h"
#include "smelt/smelt.h"

namespace smelt::python {

struct Graph {
  explicit Graph(smelt_graph* graph) : handle(graph, smelt_graph_free) {}

  std::unique_ptr<smelt_graph, void (*)(smelt_graph*)> handle;
  // Whether compiling it frees it.
  bool is_last_use = false;
};

// C would cut the text short at a zero.
inline const char* Whole(const char* text, size_t size) {
  if (std::strlen(text) != size)
    throw nb::value_error("a name or a path must not hold a zero byte");
  return text;
}

template <typename Text>
const char* Whole(const Text& text) {
  return Whole(text.c_str(), text.size());
}

using Size = std::variant<int64_t, std::string>;

inline smelt_dim DimOf(const Size& size) {
  const auto* symbol = std::get_if<std::string>(&size);
  return symbol != nullptr ? smelt_dim{-1, Whole(*symbol)} : smelt_dim{std::get<int64_t>(size)};
}

// An input's name, an axis, and the stride along it.
using FixedStrides = std::vector<std::tuple<std::string, int64_t, Size>>;

// It points into `fixed`.
inline std::vector<smelt_stride> StridesOf(const FixedStrides& fixed) {
  std::vector<smelt_stride> strides;
  for (const auto& [input, axis, bytes] : fixed)
    strides.push_back({Whole(input), axis, DimOf(bytes)});
  return strides;
}

}  // namespace smelt::python

#endif  // SMELT_FRONTENDS_PYTHON_BINDING_GRAPH_H_
