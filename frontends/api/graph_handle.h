#ifndef SMELT_FRONTENDS_API_GRAPH_HANDLE_H_
#define SMELT_FRONTENDS_API_GRAPH_HANDLE_H_

#include <cfenv>

#include "frontends/named_builder.h"
#include "runtime/api/ports.h"
#include "smelt/smelt.h"

struct smelt_graph {  // NOLINT(readability-identifier-naming): the name is C's.
  smelt::NamedBuilder builder;
  // For smelt_graph_describe.
  smelt::api::PortStore ports;
};

namespace smelt::api {

// While it lives, this thread and those that it starts have the default floating-point environment.
// Unlike a run, parsing numbers and folding constants depend on the x87 unit's mode too.
class DefaultFloatEnvironment {
 public:
  DefaultFloatEnvironment() {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  ~DefaultFloatEnvironment() { std::fesetenv(&saved_); }
  DefaultFloatEnvironment(const DefaultFloatEnvironment&) = delete;
  DefaultFloatEnvironment& operator=(const DefaultFloatEnvironment&) = delete;

 private:
  std::fenv_t saved_{};
};

// A graph that is still being built may have no output yet.
absl::Status RequireOutputs(const smelt_graph* graph);

}  // namespace smelt::api

#endif  // SMELT_FRONTENDS_API_GRAPH_HANDLE_H_
