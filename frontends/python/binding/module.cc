// smelt._core: the C API for the package's Python code. _core.pyi gives the types.

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <deque>
#include <string>
#include <tuple>
#include <variant>
#include <vector>

#include "frontends/python/binding/gpu_array.h"
#include "frontends/python/binding/graph.h"
#include "frontends/python/binding/reports.h"
#include "frontends/python/binding/runner.h"
#include "frontends/python/binding/signals.h"
#include "frontends/python/binding/streams.h"

namespace smelt::python {
namespace {

smelt_tensor Named(const std::string& name, nb::handle value, ArrayView& view) {
  Open(view, value, ArrayView::Access::kRead);
  smelt_tensor tensor = view.tensor();
  tensor.name = Whole(name);
  return tensor;
}

Graph LoadGraph(const nb::bytes& source, bool is_path, const nb::dict& constants,
                const nb::dict& limits, const std::vector<std::string>& outputs) {
  std::deque<std::string> names;
  std::deque<ArrayView> views;
  std::vector<smelt_tensor> tensors;
  for (const auto [name, value] : constants)
    tensors.push_back(
        Named(names.emplace_back(nb::cast<std::string>(name)), value, views.emplace_back()));
  std::vector<smelt_limit> changed;
  for (const auto [name, value] : limits)
    changed.push_back(
        {Whole(names.emplace_back(nb::cast<std::string>(name))), nb::cast<int64_t>(value)});
  std::vector<const char*> chosen;
  for (const std::string& name : outputs) chosen.push_back(Whole(name));
  const smelt_load_options options = {sizeof(options), tensors.data(), tensors.size(),
                                      changed.data(),  changed.size(), chosen.data(),
                                      chosen.size()};
  const char* bytes = is_path ? Whole(source) : source.c_str();
  const size_t size = source.size();
  smelt_graph* graph = nullptr;
  CheckWithoutGil([&] {
    return is_path ? smelt_graph_load(bytes, &options, &graph)
                   : smelt_graph_load_memory(bytes, size, &options, &graph);
  });
  return Graph(graph);
}

void AddInput(Graph& graph, const std::string& name, smelt_dtype dtype,
              const std::vector<Size>& shape, smelt_layout layout) {
  std::vector<smelt_dim> dims;
  for (const Size& size : shape) dims.push_back(DimOf(size));
  const smelt_port port = {sizeof(port), Whole(name), dtype, static_cast<int32_t>(dims.size()),
                           dims.data(),  nullptr,     layout};
  Check(smelt_graph_add_input(graph.handle.get(), &port));
}

void AddNode(Graph& graph, const std::string& name, const char* op,
             const std::vector<std::string>& inputs, const char* attributes) {
  std::vector<smelt_operand> operands;
  for (const std::string& input : inputs) operands.push_back({input.c_str()});
  Check(smelt_graph_add_node(graph.handle.get(), Whole(name), op, operands.data(), operands.size(),
                             attributes));
}

void DefineGraph(nb::module_& module) {
  nb::class_<Graph>(module, "Graph")
      .def("__init__",
           [](Graph* self) {
             smelt_graph* graph = nullptr;
             Check(smelt_graph_create(&graph));
             new (self) Graph(graph);
           })
      .def_static("load", LoadGraph, nb::arg(), nb::arg(), nb::arg(), nb::arg(),
                  nb::arg("outputs") = std::vector<std::string>())
      .def("add_input", AddInput)
      .def("add_node", AddNode)
      .def("add_constant",
           [](Graph& graph, const std::string& name, nb::handle value) {
             ArrayView view;
             const smelt_tensor tensor = Named(name, value, view);
             Check(smelt_graph_add_constant(graph.handle.get(), &tensor));
           })
      .def("add_output",
           [](Graph& graph, const char* name) {
             Check(smelt_graph_add_output(graph.handle.get(), name, SMELT_ROW_MAJOR, nullptr));
           })
      .def("set_typical_size",
           [](Graph& graph, const std::string& symbol, int64_t size) {
             Check(smelt_graph_set_typical_size(graph.handle.get(), Whole(symbol), size));
           })
      .def_rw("is_last_use", &Graph::is_last_use)
      .def("describe",
           [](Graph& graph, const char* name) {
             smelt_port port = {.struct_size = sizeof(port)};
             Check(smelt_graph_describe(graph.handle.get(), name, &port));
             return PortTuple(port);
           })
      .def("save", [](const Graph& graph, const nb::bytes& path) {
        CheckWithoutGil(
            [&, name = Whole(path)] { return smelt_graph_save(graph.handle.get(), name); });
      });
}

void CompileRunner(Runner* self, Graph& graph, const std::string& cpu, int64_t threads,
                   std::optional<int32_t> gpu, bool checked, const FixedStrides& fixed_strides,
                   const std::optional<nb::bytes>& cache, int64_t deadline_ns, bool as_declared) {
  const std::vector<smelt_stride> strides = StridesOf(fixed_strides);
  smelt_compile_options options = {.struct_size = sizeof(options),
                                   .cpu = Whole(cpu),
                                   .threads = threads,
                                   .device = gpu ? SMELT_DEVICE_CUDA : SMELT_DEVICE_CPU,
                                   .checked = checked ? 1 : 0,
                                   .strides = strides.data(),
                                   .stride_count = strides.size(),
                                   .deadline_ns = deadline_ns,
                                   .cache = cache ? Whole(*cache) : nullptr,
                                   .as_declared = as_declared ? 1 : 0};
  Signals signals;
  signals.Watch(options);
  smelt_program* program = nullptr;
  signals.Run([&] {
    return graph.is_last_use ? smelt_compile_and_free(graph.handle.release(), &options, &program)
                             : smelt_compile(graph.handle.get(), &options, &program);
  });
  new (self) Runner(program, threads, gpu.value_or(0));
}

void LoadRunner(Runner* self, const nb::bytes& source, bool is_path, int64_t threads, int32_t gpu) {
  smelt_program* program = nullptr;
  CheckWithoutGil([&, bytes = is_path ? Whole(source) : source.c_str(), size = source.size()] {
    return is_path ? smelt_program_load(bytes, &program)
                   : smelt_program_load_memory(bytes, size, &program);
  });
  new (self) Runner(program, threads, gpu);
}

nb::list PortTuples(const std::vector<smelt_port>& ports) {
  nb::list tuples;
  for (const smelt_port& port : ports) tuples.append(PortTuple(port));
  return tuples;
}

void DefineRunner(nb::module_& module) {
  nb::class_<Runner>(module, "Runner")
      .def("__init__", CompileRunner, nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg(),
           nb::arg(), nb::arg().none(), nb::arg(), nb::arg())
      .def("__init__", LoadRunner)
      .def("__call__", &Runner::Call)
      .def("_gpu", &Runner::gpu)
      .def("_inputs", [](const Runner& runner) { return PortTuples(runner.inputs()); })
      .def("_outputs", [](const Runner& runner) { return PortTuples(runner.outputs()); })
      .def("_save", [](const Runner& runner, const nb::bytes& path) {
        CheckWithoutGil(
            [&, name = Whole(path)] { return smelt_program_save(runner.program(), name); });
      });
}

// Whether the strides leave no gaps, with the last axis innermost or else the first.
bool IsDense(const smelt_tensor& tensor, int64_t element_bytes, bool is_row_major) {
  int64_t stride = element_bytes;
  for (int step = 0; step < tensor.rank && tensor.strides != nullptr; ++step) {
    const int axis = is_row_major ? tensor.rank - 1 - step : step;
    if (tensor.shape[axis] > 1 && tensor.strides[axis] != stride) return false;
    stride *= tensor.shape[axis];
  }
  return true;
}

// (dtype, shape, layout, strides), which decide what a function is compiled for. Only a strided
// array has strides here.
nb::tuple DescribeArray(nb::handle value) {
  ArrayView view;
  Open(view, value, ArrayView::Access::kRead);
  const smelt_tensor& tensor = view.tensor();
  nb::list shape;
  for (int axis = 0; axis < tensor.rank; ++axis) shape.append(tensor.shape[axis]);
  smelt_layout layout =
      IsDense(tensor, view.element_bytes(), false) ? SMELT_COLUMN_MAJOR : SMELT_STRIDED;
  if (IsDense(tensor, view.element_bytes(), true)) layout = SMELT_ROW_MAJOR;
  nb::list strides;
  for (int axis = 0; axis < tensor.rank && layout == SMELT_STRIDED; ++axis)
    strides.append(tensor.strides[axis]);
  return nb::make_tuple(tensor.dtype, nb::tuple(shape), layout, nb::tuple(strides));
}

}  // namespace
}  // namespace smelt::python

NB_MODULE(_core, module) {
  // Programs that a user's globals keep until exit are no leak.
  nanobind::set_leak_warnings(false);
  module.attr("version") = smelt_version();
  module.def("describe_array", smelt::python::DescribeArray, nanobind::arg().none());
  module.def("check_gpu", [](int32_t index) {
    smelt::python::CheckWithoutGil([&] { return smelt_device_check({SMELT_DEVICE_CUDA, index}); });
  });
  smelt::python::DefineGraph(module);
  smelt::python::DefineRunner(module);
  smelt::python::DefineStreams(module);
  smelt::python::DefineReports(module);
  smelt::python::DefineGpuArrays(module);
}
