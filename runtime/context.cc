#include "runtime/context.h"

#include <utility>

#include "ir/types/checked_math.h"
#include "ir/types/status.h"
#include "ir/types/text.h"
#include "runtime/cuda/gpu_context.h"
#include "runtime/run/cpu_context.h"
#include "runtime/threads/float_mode.h"

namespace smelt {

absl::StatusOr<std::unique_ptr<Context>> Context::Create(std::shared_ptr<const Program> program,
                                                         const ContextOptions& options) {
  if (program->plan().device == Device::kCuda)
    return cuda::MakeGpuContext(std::move(program), options);
  return MakeCpuContext(std::move(program), options);
}

Context::Context(std::shared_ptr<const Program> program, int threads, int64_t workspace_limit)
    : program_(std::move(program)),
      threads_(threads),
      workspace_limit_(workspace_limit),
      arguments_(program_->signature()),
      plan_(program_->plan()) {}

absl::StatusOr<Extents> Context::OutputShape(absl::Span<const TensorView> inputs, size_t output) {
  const Signature& signature = program_->signature();
  SMELT_RETURN_IF_ERROR(symbols_.Bind(signature, inputs));
  const Port& port = signature.outputs[output];
  absl::StatusOr<Extents> shape = symbols_.Evaluate(port.type.shape);
  if (shape.ok()) return shape;
  return WithSource(signature, WithContext("output " + Quoted(port.name), shape.status()));
}

absl::StatusOr<int64_t> Context::WorkspaceBytes(absl::Span<const TensorView> inputs,
                                                absl::Span<const TensorView> outputs) {
  const DefaultFloatMode float_mode;
  const std::vector<Port>& ports = program_->signature().outputs;
  std::vector<TensorView> declared(outputs.empty() ? ports.size() : 0);
  for (size_t output = 0; output < declared.size(); ++output) {
    declared[output].dtype = ports[output].type.dtype;
    SMELT_ASSIGN_OR_RETURN(declared[output].shape, OutputShape(inputs, output));
    SetDenseStrides(ports[output].layout, declared[output]);
  }
  prepared_ = false;
  SMELT_RETURN_IF_ERROR(SetGeometry(inputs, outputs.empty() ? declared : outputs));
  return PlanWorkspace();
}

absl::Status Context::Prepare(absl::Span<const TensorView> inputs,
                              absl::Span<const TensorView> outputs, absl::Span<std::byte> given) {
  const Arguments::Change change =
      prepared_ ? arguments_.Update(inputs, outputs) : Arguments::Change::kGeometry;
  const bool is_same_workspace = given.data() == given_.data() && given.size() == given_.size();
  if (change == Arguments::Change::kNothing && is_same_workspace) return absl::OkStatus();

  prepared_ = false;
  if (change == Arguments::Change::kGeometry) SMELT_RETURN_IF_ERROR(SetGeometry(inputs, outputs));
  SMELT_RETURN_IF_ERROR(arguments_.CheckAddresses());
  SMELT_ASSIGN_OR_RETURN(const int64_t bytes, PlanWorkspace());
  SMELT_ASSIGN_OR_RETURN(std::byte* const workspace, FindWorkspace(bytes, given));
  SMELT_RETURN_IF_ERROR(Place(workspace));
  given_ = given;
  prepared_ = true;
  return absl::OkStatus();
}

absl::Status Context::SetGeometry(absl::Span<const TensorView> inputs,
                                  absl::Span<const TensorView> outputs) {
  SMELT_RETURN_IF_ERROR(arguments_.SetGeometry(inputs, outputs, symbols_));
  return WithSource(program_->signature(), SizePlan());
}

absl::StatusOr<int64_t> Context::PlanWorkspace() {
  SMELT_ASSIGN_OR_RETURN(const int64_t staging_bytes, PlanCopies());
  const CheckedInt bytes = CheckedAdd(plan_.temp_bytes(), staging_bytes);
  if (bytes == 0) return 0;
  return CheckedAdd(bytes, kCacheLine).value_or(std::numeric_limits<int64_t>::max());
}

absl::StatusOr<std::byte*> Context::FindWorkspace(int64_t bytes, absl::Span<std::byte> given) {
  const auto refuse = [&](absl::string_view bound, size_t room) {
    return WithSource(program_->signature(),
                      absl::OutOfRangeError(absl::StrCat("the run needs a workspace of ", bytes,
                                                         " bytes, but ", bound, room)));
  };
  if (bytes > workspace_limit_) return refuse("the limit is ", workspace_limit_);
  if (given.data() != nullptr) {
    if (bytes > given.size()) return refuse("the one given has ", given.size());
    SMELT_RETURN_IF_ERROR(arguments_.CheckApartFrom(given.first(bytes)));
    return given.data() + (-reinterpret_cast<uintptr_t>(given.data()) % kCacheLine);
  }
  if (workspace_ == nullptr || bytes > workspace_bytes_) {
    SMELT_RETURN_IF_ERROR(Settle());
    workspace_.reset();  // The old memory and the new are never held together.
    absl::StatusOr<std::shared_ptr<void>> memory = Allocate(bytes);
    if (!memory.ok()) {
      return WithSource(program_->signature(), WithContext("temporaries", memory.status()));
    }
    workspace_ = *std::move(memory);
    workspace_bytes_ = bytes;
  }
  return static_cast<std::byte*>(workspace_.get());
}

}  // namespace smelt
