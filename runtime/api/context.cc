// The C API's contexts.

#include "runtime/api/boundary.h"
#include "runtime/api/handles.h"
#include "runtime/api/options.h"

namespace smelt::api {
namespace {

absl::StatusOr<std::unique_ptr<smelt_context>> CreateContext(const smelt_program* program,
                                                             const smelt_context_options* given) {
  SMELT_RETURN_IF_ERROR(Require(program, "program"));
  auto handle = std::make_unique<smelt_context>(program->program->plan());
  SMELT_ASSIGN_OR_RETURN(const ContextOptions own, ReadContextOptions(given, handle->pool));
  SMELT_ASSIGN_OR_RETURN(handle->context, Context::Create(program->program, own));
  return handle;
}

// Binds the inputs and calls `body`.
template <typename Body>
smelt_status* WithInputs(smelt_context* context, const smelt_tensor* inputs, size_t count,
                         Body body) {
  return Guarded([&] {
    SMELT_RETURN_IF_ERROR(Require(context, "context"));
    return Exclusively(context->is_in_use, "context", [&] {
      SMELT_RETURN_IF_ERROR(WithSource(context->signature, context->inputs.Bind(inputs, count)));
      return body();
    });
  });
}

absl::Status BindOutputs(smelt_context& context, const smelt_tensor* outputs, size_t count) {
  return WithSource(context.signature, context.outputs.Bind(outputs, count));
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
    SMELT_RETURN_IF_ERROR(api::CheckOutputPosition(position, context->signature.outputs.size()));
    SMELT_ASSIGN_OR_RETURN(const smelt::Extents extents,
                           context->context->OutputShape(context->inputs.views(), position));
    return api::WriteShape(extents, rank, shape);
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
    smelt::RunOptions own;
    SMELT_RETURN_IF_ERROR(api::ReadRunOptions(options, own));
    SMELT_RETURN_IF_ERROR(api::BindOutputs(*context, outputs, output_count));
    return context->context->Run(context->inputs.views(), context->outputs.views(), own);
  });
}
