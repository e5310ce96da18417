#ifndef SMELT_FRONTENDS_PYTHON_BINDING_GRAPH_H_
#define SMELT_FRONTENDS_PYTHON_BINDING_GRAPH_H_

#include <cstring>
#include <memory>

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

}  // namespace smelt::python

#endif  // SMELT_FRONTENDS_PYTHON_BINDING_GRAPH_H_
