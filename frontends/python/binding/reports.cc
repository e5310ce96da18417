#include "frontends/python/binding/reports.h"

#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <memory>
#include <utility>

#include "frontends/python/binding/array_view.h"
#include "frontends/python/binding/graph.h"
#include "frontends/python/binding/signals.h"

namespace smelt::python {
namespace {

// The text, the JSON and the HTML of smelt_explain or smelt_profile.
template <auto kMake>
nb::tuple ReportOn(const Graph& graph, int64_t threads, bool on_gpu, bool checked,
                   const FixedStrides& fixed_strides, const nb::list& inputs,
                   const std::string& title,
                   const std::vector<std::pair<std::string, std::string>>& places) {
  const std::vector<smelt_stride> strides = StridesOf(fixed_strides);
  smelt_compile_options compiling = {.struct_size = sizeof(compiling),
                                     .threads = threads,
                                     .device = on_gpu ? SMELT_DEVICE_CUDA : SMELT_DEVICE_CPU,
                                     .checked = checked ? 1 : 0,
                                     .strides = strides.data(),
                                     .stride_count = strides.size()};
  std::vector<ArrayView> views(inputs.size());
  std::vector<smelt_tensor> tensors;
  for (size_t i = 0; i < views.size(); ++i) {
    Open(views[i], inputs[i], ArrayView::Access::kRead);
    tensors.push_back(views[i].tensor());
  }
  std::vector<smelt_label> labels;
  for (const auto& [node, place] : places) labels.push_back({Whole(node), Whole(place)});
  const smelt_report_options options = {sizeof(options), Whole(title), labels.data(),
                                        labels.size()};
  Signals signals;
  signals.Watch(compiling);
  std::unique_ptr<smelt_report, void (*)(smelt_report*)> report(nullptr, smelt_report_free);
  signals.Run([&] {
    smelt_report* made = nullptr;
    smelt_status* status =
        kMake(graph.handle.get(), &compiling, tensors.data(), tensors.size(), &options, &made);
    report.reset(made);
    return status;
  });
  const auto text = [&](smelt_report_format format) {
    return Text(smelt_report_text(report.get(), format));
  };
  return nb::make_tuple(text(SMELT_REPORT_TEXT), text(SMELT_REPORT_JSON), text(SMELT_REPORT_HTML));
}

}  // namespace

void DefineReports(nb::module_& module) {
  module.def("explain", ReportOn<smelt_explain>);
  module.def("profile", ReportOn<smelt_profile>);
}

}  // namespace smelt::python
