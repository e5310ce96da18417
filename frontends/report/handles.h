// The public C API, as reports and the command line hold it.

#ifndef SMELT_FRONTENDS_REPORT_HANDLES_H_
#define SMELT_FRONTENDS_REPORT_HANDLES_H_

#include <memory>
#include <vector>

#include "absl/status/status.h"
#include "runtime/api/boundary.h"
#include "runtime/api/tensors.h"
#include "smelt/smelt.h"

namespace smelt::report {

struct HandleDeleter {
  void operator()(smelt_graph* graph) const { smelt_graph_free(graph); }
  void operator()(smelt_program* program) const { smelt_program_free(program); }
  void operator()(smelt_context* context) const { smelt_context_free(context); }
};
template <typename T>
using Handle = std::unique_ptr<T, HandleDeleter>;

// Calls a function of the API whose last parameter receives a new handle.
template <typename T, typename Function, typename... Arguments>
absl::StatusOr<Handle<T>> Create(Function function, Arguments... arguments) {
  T* made = nullptr;
  SMELT_RETURN_IF_ERROR(api::FromC(function(arguments..., &made)));
  return Handle<T>(made);
}

// The arguments of a run. The tensors must outlive it.
class RunArguments {
 public:
  RunArguments(const std::vector<Tensor>& inputs, const std::vector<Tensor>& outputs) {
    for (const Tensor& input : inputs) inputs_.push_back(api::ToC(input));
    for (const Tensor& output : outputs) outputs_.push_back(api::ToC(output));
  }

  absl::Status Run(smelt_context* context) const {
    return api::FromC(smelt_context_run(context, inputs_.data(), inputs_.size(), outputs_.data(),
                                        outputs_.size(), nullptr));
  }

 private:
  std::vector<smelt_tensor> inputs_;
  std::vector<smelt_tensor> outputs_;
};

}  // namespace smelt::report

#endif  // SMELT_FRONTENDS_REPORT_HANDLES_H_
