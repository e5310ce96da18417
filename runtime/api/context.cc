// The C API's contexts.

#include <algorithm>
#include <chrono>

#include "absl/cleanup/cleanup.h"
#include "runtime/api/boundary.h"
#include "runtime/api/handles.h"

namespace smelt::api {
namespace {

absl::StatusOr<std::unique_ptr<smelt_context>> CreateContext(const smelt_program* program,
                                                             const smelt_context_options* given) {
  SMELT_RETURN_IF_ERROR(Require(program, "program"));
  smelt_context_options options;
  SMELT_RETURN_IF_ERROR(ReadStruct(given, "smelt_context_options", options));
  auto handle = std::make_unique<smelt_context>(program->program->signature());
  ContextOptions own;
  SMELT_ASSIGN_OR_RETURN(own.threads, ResolveThreadCount(options.threads));
  if (options.schedule != nullptr)
    own.pool = &handle->pool.emplace(options.schedule, options.executor);
  if (options.workspace_limit > 0) {
    own.workspace_limit = std::min<size_t>(options.workspace_limit, own.workspace_limit);
  }
  SMELT_ASSIGN_OR_RETURN(handle->context, Context::Create(program->program, own));
  return handle;
}

// Binds the inputs and calls `body`. A second thread gets an error, rather than corrupt the first.
template <typename Body>
smelt_status* WithInputs(smelt_context* context, const smelt_tensor* inputs, size_t count,
                         Body body) {
  return Guarded([&] {
    SMELT_RETURN_IF_ERROR(Require(context, "context"));
    if (context->is_in_use.exchange(true, std::memory_order_acquire)) {
      return UserError("the context is in use; each thread needs one of its own");
    }
    const absl::Cleanup release = [&] {
      context->is_in_use.store(false, std::memory_order_release);
    };
    SMELT_RETURN_IF_ERROR(WithSource(context->signature, context->inputs.Bind(inputs, count)));
    return body();
  });
}

absl::Status BindOutputs(smelt_context& context, const smelt_tensor* outputs, size_t count) {
  return WithSource(context.signature, context.outputs.Bind(outputs, count));
}

RunOptions OwnOptions(const smelt_run_options& options) {
  RunOptions own = {
      .workspace = {static_cast<std::byte*>(options.workspace), options.workspace_size},
      .interruption = {std::nullopt, options.is_cancelled, options.cancel_state}};
  // On Linux, steady_clock is CLOCK_MONOTONIC.
  if (options.deadline_ns != 0)
    own.interruption.deadline.emplace(std::chrono::nanoseconds(options.deadline_ns));
  return own;
}

}  // namespace
}  // namespace smelt::api

namespace api = smelt::api;

smelt_status* smelt_context_create(const smelt_program* program,
                                   const smelt_context_options* options, smelt_context** context) {
  return api::GuardedCreate(context, [&] { return api::CreateContext(program, options); });
}

void smelt_context_free(smelt_context* context) { delete context; }

smelt_status* smelt_context_output_shape(smelt_context* context, const smelt_tensor* inputs,
                                         size_t input_count, size_t position, int32_t* rank,
                                         int64_t* shape) {
  return api::WithInputs(context, inputs, input_count, [&] {
    if (const size_t count = context->signature.outputs.size(); position >= count) {
      return smelt::UserError("expected the position of an output, below ", count, ", found ",
                              position);
    }
    SMELT_ASSIGN_OR_RETURN(const smelt::Extents extents,
                           context->context->OutputShape(context->inputs.views(), position));
    if (!extents.empty()) SMELT_RETURN_IF_ERROR(api::Require(shape, "shape"));
    std::ranges::copy(extents, shape);
    if (rank != nullptr) *rank = static_cast<int32_t>(extents.size());
    return absl::OkStatus();
  });
}

smelt_status* smelt_context_workspace_size(smelt_context* context, const smelt_tensor* inputs,
                                           size_t input_count, const smelt_tensor* outputs,
                                           size_t output_count, size_t* size) {
  return api::WithInputs(context, inputs, input_count, [&] {
    SMELT_RETURN_IF_ERROR(api::Require(size, "size"));
    if (output_count > 0) SMELT_RETURN_IF_ERROR(api::BindOutputs(*context, outputs, output_count));
    SMELT_ASSIGN_OR_RETURN(
        *size, context->context->WorkspaceBytes(context->inputs.views(),
                                                context->outputs.views().first(output_count)));
    return absl::OkStatus();
  });
}

smelt_status* smelt_context_run(smelt_context* context, const smelt_tensor* inputs,
                                size_t input_count, const smelt_tensor* outputs,
                                size_t output_count, const smelt_run_options* options) {
  return api::WithInputs(context, inputs, input_count, [&] {
    smelt_run_options copy;
    SMELT_RETURN_IF_ERROR(api::ReadStruct(options, "smelt_run_options", copy));
    SMELT_RETURN_IF_ERROR(api::BindOutputs(*context, outputs, output_count));
    return context->context->Run(context->inputs.views(), context->outputs.views(),
                                 api::OwnOptions(copy));
  });
}
