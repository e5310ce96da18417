// The C API's streams and their states.

#include <array>
#include <memory>
#include <utility>
#include <vector>

#include "compiler/compile_stream.h"
#include "frontends/api/compile.h"
#include "frontends/api/graph_handle.h"
#include "ir/types/checked_math.h"
#include "runtime/api/options.h"
#include "runtime/api/tensors.h"
#include "runtime/stream/saved_state.h"

namespace smelt::api {
namespace {

constexpr size_t kRoleCount = 4;

// In the order of smelt_stream_role.
std::array<Stream::Ports, kRoleCount> PortsByRole(const Stream& stream) {
  return {stream.chunk_inputs(), stream.chunk_outputs(), stream.finish_inputs(),
          stream.finish_outputs()};
}

absl::StatusOr<int64_t> ChunkBytes(const Stream& stream, int64_t rows) {
  if (rows < 0) return UserError("expected rows from 0 up, found ", rows);
  if (stream.symbols.size() > 1)
    return UserError("a chunk's size is known only if every other symbol is fixed");
  const SymbolValues sizes = stream.ValuesOf({rows});
  SMELT_ASSIGN_OR_RETURN(CheckedInt bytes, TempBytes(stream.fold->plan(), sizes, 1));
  for (const Stream::Ports ports : {stream.chunk_inputs(), stream.chunk_outputs()}) {
    for (const Port& port : ports) {
      SMELT_ASSIGN_OR_RETURN(const int64_t own, sizes.Evaluate(ByteSize(port.type)));
      bytes = CheckedAdd(bytes, own);
    }
  }
  if (!bytes) return UserError("a chunk of ", rows, " rows is too large");
  return *bytes;
}

}  // namespace
}  // namespace smelt::api

// NOLINTBEGIN(readability-identifier-naming): the names are C's.

struct smelt_stream {
  std::shared_ptr<const smelt::Stream> stream;
  smelt::api::PortStore store;
  // By role.
  std::vector<std::vector<smelt_port>> ports;
};

struct smelt_state {
  std::optional<smelt::api::HostPool> pool;
  std::unique_ptr<smelt::StreamState> state;
  // By role.
  std::vector<smelt::api::PortBinder> binders;
  std::atomic<bool> is_in_use = false;
};

// NOLINTEND(readability-identifier-naming)

namespace smelt::api {
namespace {

// `body` gets the StreamState.
template <typename Body>
smelt_status* WithState(smelt_state* handle, Body body) {
  return Guarded([&] {
    SMELT_RETURN_IF_ERROR(Require(handle, "state"));
    return Exclusively(handle->is_in_use, "state",
                       [&]() -> absl::Status { return body(*handle->state); });
  });
}

absl::StatusOr<absl::Span<const TensorView>> BindRole(smelt_state& handle, smelt_stream_role role,
                                                      const smelt_tensor* tensors, size_t count) {
  SMELT_RETURN_IF_ERROR(WithSource(handle.state->stream().fold->signature(),
                                   handle.binders[role].Bind(tensors, count)));
  return handle.binders[role].views();
}

}  // namespace
}  // namespace smelt::api

namespace api = smelt::api;
using smelt::StreamState;

smelt_status* smelt_stream_compile(const smelt_graph* graph, const char* dim,
                                   const smelt_compile_options* options, smelt_stream** stream) {
  return api::GuardedCreate(stream, [&]() -> absl::StatusOr<std::unique_ptr<smelt_stream>> {
    const api::DefaultFloatEnvironment float_environment;
    SMELT_RETURN_IF_ERROR(api::RequireOutputs(graph));
    SMELT_RETURN_IF_ERROR(api::Require(dim, "dim"));
    SMELT_ASSIGN_OR_RETURN(const smelt::CompileOptions own,
                           api::ReadCompileOptions(graph->builder.graph(), options));
    if (!own.fixed_strides.empty()) return smelt::UserError("a stream cannot have fixed strides");
    auto handle = std::make_unique<smelt_stream>();
    SMELT_ASSIGN_OR_RETURN(handle->stream, smelt::CompileStream(graph->builder.graph(), dim, own));
    for (const smelt::Stream::Ports ports : api::PortsByRole(*handle->stream)) {
      handle->ports.emplace_back();
      for (const smelt::Port& port : ports)
        handle->ports.back().push_back(handle->store.Describe(port));
    }
    return handle;
  });
}

void smelt_stream_free(smelt_stream* stream) { delete stream; }

size_t smelt_stream_port_count(const smelt_stream* stream, smelt_stream_role role) {
  return stream != nullptr && role >= 0 && role < api::kRoleCount ? stream->ports[role].size() : 0;
}

smelt_status* smelt_stream_port(const smelt_stream* stream, smelt_stream_role role, size_t position,
                                smelt_port* port) {
  return api::Guarded([&] {
    SMELT_RETURN_IF_ERROR(api::Require(stream, "stream"));
    const size_t count = smelt_stream_port_count(stream, role);
    if (position >= count)
      return smelt::UserError("expected a position below ", count, ", found ", position);
    return api::WritePort(stream->ports[role][position], port);
  });
}

smelt_status* smelt_stream_chunk_size(const smelt_stream* stream, int64_t rows, size_t* bytes) {
  return api::Guarded([&] {
    SMELT_RETURN_IF_ERROR(api::Require(stream, "stream"));
    SMELT_RETURN_IF_ERROR(api::Require(bytes, "bytes"));
    SMELT_ASSIGN_OR_RETURN(*bytes, api::ChunkBytes(*stream->stream, rows));
    return absl::OkStatus();
  });
}

smelt_status* smelt_state_create(const smelt_stream* stream, const smelt_context_options* options,
                                 smelt_state** state) {
  return api::GuardedCreate(state, [&]() -> absl::StatusOr<std::unique_ptr<smelt_state>> {
    SMELT_RETURN_IF_ERROR(api::Require(stream, "stream"));
    auto handle = std::make_unique<smelt_state>();
    SMELT_ASSIGN_OR_RETURN(const smelt::ContextOptions own,
                           api::ReadContextOptions(options, handle->pool));
    SMELT_ASSIGN_OR_RETURN(handle->state, StreamState::Create(stream->stream, own));
    constexpr std::array<absl::string_view, api::kRoleCount> kKinds = {
        "input", "per-chunk output", "final input", "final output"};
    for (const smelt::Stream::Ports ports : api::PortsByRole(*stream->stream))
      handle->binders.emplace_back(ports, kKinds[handle->binders.size()]);
    return handle;
  });
}

void smelt_state_free(smelt_state* state) { delete state; }

int64_t smelt_state_rows(const smelt_state* state) {
  return state != nullptr ? state->state->rows() : 0;
}

smelt_status* smelt_state_feed(smelt_state* state, const smelt_tensor* inputs, size_t input_count,
                               const smelt_tensor* outputs, size_t output_count,
                               const smelt_run_options* options) {
  return api::WithState(state, [&](StreamState& own) {
    smelt::RunOptions run_options;
    SMELT_RETURN_IF_ERROR(api::ReadRunOptions(options, run_options));
    SMELT_ASSIGN_OR_RETURN(const auto in,
                           api::BindRole(*state, SMELT_CHUNK_INPUT, inputs, input_count));
    SMELT_ASSIGN_OR_RETURN(const auto out,
                           api::BindRole(*state, SMELT_CHUNK_OUTPUT, outputs, output_count));
    return own.Feed(in, out, run_options);
  });
}

smelt_status* smelt_state_merge(smelt_state* state, const smelt_state* later) {
  return api::WithState(state, [&](StreamState& own) {
    SMELT_RETURN_IF_ERROR(api::Require(later, "later"));
    if (later->state->stream().fingerprint != own.stream().fingerprint)
      return smelt::UserError("the two states are of different graphs, or of different dimensions");
    return own.Append(later->state->summary());
  });
}

smelt_status* smelt_state_finish(smelt_state* state, const smelt_tensor* inputs, size_t input_count,
                                 const smelt_tensor* outputs, size_t output_count) {
  return api::WithState(state, [&](StreamState& own) {
    SMELT_ASSIGN_OR_RETURN(const auto in,
                           api::BindRole(*state, SMELT_FINISH_INPUT, inputs, input_count));
    SMELT_ASSIGN_OR_RETURN(const auto out,
                           api::BindRole(*state, SMELT_FINISH_OUTPUT, outputs, output_count));
    return own.Finish(in, out);
  });
}

smelt_status* smelt_state_output_shape(smelt_state* state, smelt_stream_role role,
                                       const smelt_tensor* inputs, size_t input_count,
                                       size_t position, int32_t* rank, int64_t* shape) {
  return api::WithState(state, [&](StreamState& own) {
    if (role != SMELT_CHUNK_OUTPUT && role != SMELT_FINISH_OUTPUT)
      return smelt::UserError("expected the role of an output, found ", role);
    SMELT_RETURN_IF_ERROR(
        api::CheckOutputPosition(position, api::PortsByRole(own.stream())[role].size()));
    absl::Span<const smelt::TensorView> in;
    if (role == SMELT_CHUNK_OUTPUT || input_count > 0) {
      SMELT_ASSIGN_OR_RETURN(in, api::BindRole(*state, SMELT_CHUNK_INPUT, inputs, input_count));
    }
    SMELT_ASSIGN_OR_RETURN(const smelt::Extents extents, role == SMELT_CHUNK_OUTPUT
                                                             ? own.ChunkOutputShape(in, position)
                                                             : own.FinishOutputShape(in, position));
    return api::WriteShape(extents, rank, shape);
  });
}

smelt_status* smelt_state_save(const smelt_state* state, void* bytes, size_t capacity,
                               size_t* size) {
  return api::Guarded([&] {
    SMELT_RETURN_IF_ERROR(api::Require(state, "state"));
    SMELT_RETURN_IF_ERROR(api::Require(size, "size"));
    const std::string saved = SaveSummary(state->state->stream(), state->state->summary());
    *size = saved.size();
    if (bytes == nullptr) return absl::OkStatus();
    if (capacity < saved.size())
      return smelt::UserError("the state takes ", saved.size(), " bytes, but there is room for ",
                              capacity);
    saved.copy(static_cast<char*>(bytes), saved.size());
    return absl::OkStatus();
  });
}

smelt_status* smelt_state_restore(smelt_state* state, const void* bytes, size_t size) {
  return api::WithState(state, [&](StreamState& own) {
    if (size > 0) SMELT_RETURN_IF_ERROR(api::Require(bytes, "bytes"));
    SMELT_ASSIGN_OR_RETURN(smelt::StreamSummary summary,
                           RestoreSummary(own.stream(), {static_cast<const char*>(bytes), size}));
    own.Replace(std::move(summary));
    return absl::OkStatus();
  });
}
