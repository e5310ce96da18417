// What the C API's handles hold. Outside the API, only its reports look inside.

#ifndef SMELT_RUNTIME_API_HANDLES_H_
#define SMELT_RUNTIME_API_HANDLES_H_

#include <atomic>
#include <functional>
#include <iosfwd>
#include <memory>
#include <optional>
#include <vector>

#include "runtime/api/host_pool.h"
#include "runtime/api/ports.h"
#include "runtime/api/tensors.h"
#include "runtime/context.h"
#include "runtime/program.h"
#include "smelt/smelt.h"

// NOLINTBEGIN(readability-identifier-naming): the names are C's.

struct smelt_program {
  using FileWriter = std::function<absl::Status(std::ostream&)>;

  smelt_program(std::shared_ptr<const smelt::Program> loaded, FileWriter writer);

  std::shared_ptr<const smelt::Program> program;
  // Writes it as a compiled file.
  FileWriter write;
  std::vector<smelt_port> inputs;
  std::vector<smelt_port> outputs;

 private:
  smelt::api::PortStore ports_;
};

struct smelt_context {
  explicit smelt_context(const smelt::Plan& plan)
      : signature(plan.signature),
        inputs(signature.inputs, "input", plan.device),
        outputs(signature.outputs, "output", plan.device) {}

  const smelt::Signature& signature;
  smelt::api::PortBinder inputs;
  smelt::api::PortBinder outputs;
  std::optional<smelt::api::HostPool> pool;
  std::unique_ptr<smelt::Context> context;
  std::atomic<bool> is_in_use = false;
};

// NOLINTEND(readability-identifier-naming)

#endif  // SMELT_RUNTIME_API_HANDLES_H_
