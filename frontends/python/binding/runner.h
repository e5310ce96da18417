#ifndef SMELT_FRONTENDS_PYTHON_BINDING_RUNNER_H_
#define SMELT_FRONTENDS_PYTHON_BINDING_RUNNER_H_

#include <nanobind/nanobind.h>

#include <memory>
#include <optional>
#include <vector>

#include "frontends/python/binding/array_view.h"
#include "smelt/smelt.h"

namespace smelt::python {

// (name, dtype, shape), where a size that varies is its expression.
nb::tuple PortTuple(const smelt_port& port);

// A program that Python calls. The GIL guards its members.
class Runner {
 public:
  // Takes ownership.
  Runner(smelt_program* program, int64_t threads, int32_t gpu);
  ~Runner();
  Runner(const Runner&) = delete;
  Runner& operator=(const Runner&) = delete;

  const smelt_program* program() const { return program_.get(); }
  const std::vector<smelt_port>& inputs() const { return inputs_; }
  const std::vector<smelt_port>& outputs() const { return outputs_; }

  // Nothing for the CPU.
  std::optional<int32_t> gpu() const;

  nb::object Call(const nb::args& arguments, const nb::kwargs& keywords);

 private:
  using Context = std::unique_ptr<smelt_context, void (*)(smelt_context*)>;

  // The value of each input, and then those of `out` and `stream`.
  std::vector<nb::handle> Arrange(const nb::args& arguments, const nb::kwargs& keywords) const;
  nb::tuple OutputShapes(smelt_context* context, const smelt_tensor* inputs);
  nb::object NewOutput(size_t position, nb::handle shape) const;
  Context TakeContext();

  std::unique_ptr<smelt_program, void (*)(smelt_program*)> program_;
  int64_t threads_;
  int32_t gpu_;
  std::vector<smelt_port> inputs_;
  std::vector<smelt_port> outputs_;
  nb::dict input_positions_;
  nb::object make_array_;
  nb::list output_dtypes_;
  // Of the latest inputs, and of their outputs. Asking again would take longer than a small run.
  std::vector<std::vector<int64_t>> known_sizes_;
  nb::tuple known_shapes_;
  // As many as have ever run at once.
  std::vector<Context> idle_;
};

}  // namespace smelt::python

#endif  // SMELT_FRONTENDS_PYTHON_BINDING_RUNNER_H_
