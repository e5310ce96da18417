// The public C API, as reports and the command line hold it.

#ifndef SMELT_FRONTENDS_API_CLIENT_H_
#define SMELT_FRONTENDS_API_CLIENT_H_

#include <memory>
#include <vector>

#include "absl/status/status.h"
#include "runtime/api/boundary.h"
#include "runtime/api/tensors.h"
#include "smelt/smelt.h"

namespace smelt::api {

struct HandleDeleter {
  void operator()(smelt_graph* graph) const { smelt_graph_free(graph); }
  void operator()(smelt_program* program) const { smelt_program_free(program); }
  void operator()(smelt_report* report) const { smelt_report_free(report); }
  void operator()(smelt_stream* stream) const { smelt_stream_free(stream); }
  void operator()(smelt_state* state) const { smelt_state_free(state); }
  void operator()(smelt_context* context) const { smelt_context_free(context); }
};
template <typename T>
using Handle = std::unique_ptr<T, HandleDeleter>;

// Calls a function of the API whose last parameter receives a new handle.
template <typename T, typename Function, typename... Arguments>
absl::StatusOr<Handle<T>> Create(Function function, Arguments... arguments) {
  T* made = nullptr;
  SMELT_RETURN_IF_ERROR(FromC(function(arguments..., &made)));
  return Handle<T>(made);
}

// They point into `tensors`.
inline std::vector<smelt_tensor> ToC(const std::vector<Tensor>& tensors) {
  std::vector<smelt_tensor> all;
  all.reserve(tensors.size());
  for (const Tensor& tensor : tensors) all.push_back(ToC(tensor));
  return all;
}

inline absl::StatusOr<Handle<smelt_context>> CreateContext(const smelt_program* program,
                                                           int threads) {
  const smelt_context_options options = {sizeof(options), threads};
  return Create<smelt_context>(smelt_context_create, program, &options);
}

// The arguments of a run. The tensors must outlive it.
class RunArguments {
 public:
  RunArguments(const std::vector<Tensor>& inputs, const std::vector<Tensor>& outputs)
      : inputs_(ToC(inputs)), outputs_(ToC(outputs)) {}

  absl::Status Run(smelt_context* context) const {
    return FromC(smelt_context_run(context, inputs_.data(), inputs_.size(), outputs_.data(),
                                   outputs_.size(), nullptr));
  }

 private:
  std::vector<smelt_tensor> inputs_;
  std::vector<smelt_tensor> outputs_;
};

}  // namespace smelt::api

#endif  // SMELT_FRONTENDS_API_CLIENT_H_
