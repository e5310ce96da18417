#include "frontends/python/binding/streams.h"

#include <nanobind/stl/string.h>

#include <array>
#include <span>
#include <string>
#include <vector>

#include "frontends/python/binding/graph.h"
#include "frontends/python/binding/runner.h"
#include "frontends/python/binding/signals.h"

namespace smelt::python {
namespace {

struct StreamHandle {
  smelt_port port(smelt_stream_role role, size_t position) const {
    smelt_port found = {.struct_size = sizeof(found)};
    Check(smelt_stream_port(handle.get(), role, position, &found));
    return found;
  }

  std::shared_ptr<smelt_stream> handle;
};

struct StateHandle {
  StreamHandle stream;
  std::shared_ptr<smelt_state> handle;
};

// The arrays for the ports of one role, in their order.
class RoleArrays {
 public:
  RoleArrays(const StateHandle& state, smelt_stream_role role, const nb::list& arrays)
      : views_(arrays.size()) {
    const bool is_output = role == SMELT_CHUNK_OUTPUT || role == SMELT_FINISH_OUTPUT;
    for (size_t i = 0; i < views_.size(); ++i) {
      Open(views_[i], arrays[i], is_output ? ArrayView::Access::kWrite : ArrayView::Access::kRead,
           state.stream.port(role, i).dtype);
      tensors_.push_back(views_[i].tensor());
    }
  }

  const smelt_tensor* data() const { return tensors_.data(); }
  size_t size() const { return tensors_.size(); }

 private:
  std::vector<ArrayView> views_;
  std::vector<smelt_tensor> tensors_;
};

void CompileStreamHandle(StreamHandle* self, const Graph& graph, const std::string& dim,
                         const std::string& cpu, int64_t threads) {
  smelt_compile_options options = {sizeof(options), Whole(cpu), threads};
  Signals signals;
  signals.Watch(options);
  smelt_stream* stream = nullptr;
  signals.Run([&, name = Whole(dim)] {
    return smelt_stream_compile(graph.handle.get(), name, &options, &stream);
  });
  new (self) StreamHandle{{stream, smelt_stream_free}};
}

nb::list PortsOfRole(const StreamHandle& stream, smelt_stream_role role) {
  nb::list ports;
  for (size_t i = 0; i < smelt_stream_port_count(stream.handle.get(), role); ++i)
    ports.append(PortTuple(stream.port(role, i)));
  return ports;
}

void CreateStateHandle(StateHandle* self, const StreamHandle& stream, int64_t threads) {
  const smelt_context_options options = {.struct_size = sizeof(options), .threads = threads};
  smelt_state* state = nullptr;
  Check(smelt_state_create(stream.handle.get(), &options, &state));
  new (self) StateHandle{stream, {state, smelt_state_free}};
}

nb::list ShapesOfRole(const StateHandle& state, smelt_stream_role role, const nb::list& inputs) {
  const RoleArrays in(state, SMELT_CHUNK_INPUT, inputs);
  nb::list shapes;
  for (size_t i = 0; i < smelt_stream_port_count(state.stream.handle.get(), role); ++i) {
    std::array<int64_t, SMELT_MAX_RANK> sizes;
    int32_t rank = 0;
    Check(smelt_state_output_shape(state.handle.get(), role, in.data(), in.size(), i, &rank,
                                   sizes.data()));
    nb::list shape;
    for (const int64_t size : std::span(sizes.data(), rank)) shape.append(size);
    shapes.append(nb::tuple(shape));
  }
  return shapes;
}

void FeedState(const StateHandle& state, const nb::list& inputs, const nb::list& outputs) {
  const RoleArrays in(state, SMELT_CHUNK_INPUT, inputs);
  const RoleArrays out(state, SMELT_CHUNK_OUTPUT, outputs);
  smelt_run_options options = {.struct_size = sizeof(options)};
  Signals signals;
  signals.Watch(options);
  signals.Run([&] {
    return smelt_state_feed(state.handle.get(), in.data(), in.size(), out.data(), out.size(),
                            &options);
  });
}

void FinishState(const StateHandle& state, const nb::list& inputs, const nb::list& outputs) {
  const RoleArrays in(state, SMELT_FINISH_INPUT, inputs);
  const RoleArrays out(state, SMELT_FINISH_OUTPUT, outputs);
  CheckWithoutGil([&] {
    return smelt_state_finish(state.handle.get(), in.data(), in.size(), out.data(), out.size());
  });
}

nb::bytes SaveState(const StateHandle& state) {
  size_t size = 0;
  Check(smelt_state_save(state.handle.get(), nullptr, 0, &size));
  std::string bytes(size, '\0');
  Check(smelt_state_save(state.handle.get(), bytes.data(), bytes.size(), &size));
  return nb::bytes(bytes.data(), size);
}

}  // namespace

void DefineStreams(nb::module_& module) {
  nb::class_<StreamHandle>(module, "Stream")
      .def("__init__", CompileStreamHandle)
      .def("ports", PortsOfRole);
  nb::class_<StateHandle>(module, "State")
      .def("__init__", CreateStateHandle)
      .def("rows", [](const StateHandle& state) { return smelt_state_rows(state.handle.get()); })
      .def("shapes", ShapesOfRole)
      .def("feed", FeedState)
      .def("finish", FinishState)
      .def("save", SaveState)
      .def("merge",
           [](const StateHandle& state, const StateHandle& later) {
             CheckWithoutGil(
                 [&] { return smelt_state_merge(state.handle.get(), later.handle.get()); });
           })
      .def("restore", [](const StateHandle& state, const nb::bytes& saved) {
        Check(smelt_state_restore(state.handle.get(), saved.data(), saved.size()));
      });
}

}  // namespace smelt::python
