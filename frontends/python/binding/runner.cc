#include "frontends/python/binding/runner.h"

#include <algorithm>
#include <array>
#include <bit>
#include <span>
#include <utility>

#include "frontends/python/binding/aligned_arrays.h"
#include "frontends/python/binding/gpu_array.h"
#include "frontends/python/binding/signals.h"

namespace smelt::python {
namespace {

using Access = ArrayView::Access;

constexpr std::array kKeywords = {"out", "stream"};

// For fewer, aligning an output takes longer than it saves.
constexpr double kAlignedElements = 1 << 14;

// CUDA and DLPack both have this number for the legacy default stream, and only CUDA takes 0.
constexpr intptr_t kDefaultStream = 1;

intptr_t StreamOf(nb::handle given) {
  intptr_t number = -1;
  if (!nb::try_cast(given, number) || number < 0)
    throw nb::type_error("`stream` must be a CUDA stream's handle, as an int");
  return std::max(number, kDefaultStream);
}

std::vector<smelt_port> Ports(const smelt_program* program, size_t count,
                              decltype(smelt_program_input) describe) {
  std::vector<smelt_port> ports(count, {.struct_size = sizeof(smelt_port)});
  for (size_t position = 0; position < count; ++position)
    Check(describe(program, position, &ports[position]));
  return ports;
}

// `out` is one array, or a tuple or a list with an array or None for each output.
nb::object GivenOutput(nb::handle out, size_t position, size_t count) {
  if (!out.is_valid() || out.is_none()) return nb::none();
  const bool is_list = nb::isinstance<nb::tuple>(out) || nb::isinstance<nb::list>(out);
  const size_t given = is_list ? nb::len(out) : 1;
  if (given != count) nb::raise_type_error("expected %zu arrays in `out`, found %zu", count, given);
  return is_list ? nb::object(out[position]) : nb::borrow(out);
}

}  // namespace

nb::tuple PortTuple(const smelt_port& port) {
  nb::list shape;
  for (int axis = 0; axis < port.rank; ++axis) {
    const smelt_dim& dim = port.dims[axis];
    shape.append(dim.symbol != nullptr ? Text(dim.symbol) : nb::int_(dim.size));
  }
  return nb::make_tuple(Text(port.name), DTypesModule().attr("DTYPES")[nb::int_(port.dtype)],
                        nb::tuple(shape));
}

Runner::Runner(smelt_program* program, int64_t threads, int32_t gpu)
    : program_(program, smelt_program_free),
      threads_(threads),
      gpu_(gpu),
      inputs_(Ports(program, smelt_program_input_count(program), smelt_program_input)),
      outputs_(Ports(program, smelt_program_output_count(program), smelt_program_output)),
      make_array_(nb::module_::import_("numpy").attr("empty")) {
  for (size_t position = 0; position < inputs_.size(); ++position)
    input_positions_[Text(inputs_[position].name)] = position;
  for (const smelt_port& port : outputs_) output_dtypes_.append(PortTuple(port)[1]);
}

Runner::~Runner() { FreeSpareMemory(); }

std::optional<int32_t> Runner::gpu() const {
  return smelt_program_device(program()) == SMELT_DEVICE_CUDA ? std::optional(gpu_) : std::nullopt;
}

nb::object Runner::Call(const nb::args& arguments, const nb::kwargs& keywords) {
  const std::vector<nb::handle> values = Arrange(arguments, keywords);
  const size_t first_output = inputs_.size();
  const nb::handle out = values[first_output];
  const nb::handle given_stream = values[first_output + 1];
  const bool has_stream = given_stream.is_valid() && !given_stream.is_none();
  if (has_stream && !gpu()) throw nb::type_error("`stream` is for a program on a GPU");
  const ArrayView::Stream stream =
      gpu() ? std::optional(has_stream ? StreamOf(given_stream) : kDefaultStream) : std::nullopt;
  smelt_run_options options = {.struct_size = sizeof(options),
                               .stream = std::bit_cast<void*>(stream.value_or(0)),
                               .asynchronous = has_stream ? 1 : 0};
  bool stays_on_gpu = false;
  std::vector<ArrayView> views(first_output + outputs_.size());
  std::vector<smelt_tensor> tensors(views.size());
  for (size_t input = 0; input < first_output; ++input) {
    Open(views[input], values[input], Access::kRead, inputs_[input].dtype, stream);
    tensors[input] = views[input].tensor_for(gpu_);
    stays_on_gpu = stays_on_gpu || tensors[input].device.type == SMELT_DEVICE_CUDA;
  }

  // After an exception it is freed, and the next call makes another.
  Context context = TakeContext();
  const nb::tuple shapes = OutputShapes(context.get(), tensors.data());
  nb::list results;
  for (size_t output = 0; output < outputs_.size(); ++output) {
    ArrayView& view = views[first_output + output];
    nb::object array = GivenOutput(out, output, outputs_.size());
    if (array.is_none() && stays_on_gpu) {
      // Whoever takes it may use any stream, so it must be complete.
      options.asynchronous = 0;
      array = NewGpuArray(gpu_, outputs_[output], shapes[output]);
      Open(view, array, Access::kWrite);
    } else if (array.is_none()) {
      array = NewOutput(output, shapes[output]);
      view.OpenAs(array, outputs_[output].dtype, Access::kWrite);
    } else {
      Open(view, array, Access::kWrite, 0, stream);
    }
    tensors[first_output + output] = view.tensor_for(gpu_);
    results.append(array);
  }
  Signals signals;
  signals.Watch(options);
  signals.Run([&] {
    return smelt_context_run(context.get(), tensors.data(), first_output,
                             tensors.data() + first_output, outputs_.size(), &options);
  });
  idle_.push_back(std::move(context));
  if (stream && options.asynchronous != 0) {
    for (size_t input = 0; input < first_output; ++input) MarkIfGpuArray(values[input], *stream);
    for (const nb::handle result : results) MarkIfGpuArray(result, *stream);
  }
  return outputs_.size() == 1 ? nb::object(results[0]) : nb::tuple(results);
}

std::vector<nb::handle> Runner::Arrange(const nb::args& arguments,
                                        const nb::kwargs& keywords) const {
  const size_t count = inputs_.size();
  if (arguments.size() > count)
    nb::raise_type_error("expected %zu inputs, found %zu", count, arguments.size());
  std::vector<nb::handle> values(count + kKeywords.size());
  for (size_t position = 0; position < arguments.size(); ++position)
    values[position] = arguments[position];
  for (const auto [name, value] : keywords) {
    size_t position = nb::cast<size_t>(input_positions_.get(name, nb::int_(count)));
    // An input with the name of one of these comes first, while it has no value.
    const auto* keyword = std::ranges::find_if(kKeywords, [key = name](const char* own) {
      return PyUnicode_CompareWithASCIIString(key.ptr(), own) == 0;
    });
    if (keyword != kKeywords.end() && (position == count || values[position].is_valid()))
      position = count + (keyword - kKeywords.begin());
    if (position == count && keyword == kKeywords.end())
      nb::raise_type_error("there is no input %s; the inputs are %s", nb::repr(name).c_str(),
                           nb::repr(input_positions_.keys()).c_str());
    if (values[position].is_valid())
      nb::raise_type_error("the input %s is given twice", nb::repr(name).c_str());
    values[position] = value;
  }
  for (size_t position = 0; position < count; ++position) {
    if (!values[position].is_valid())
      nb::raise_type_error("the input %s is missing",
                           nb::repr(Text(inputs_[position].name)).c_str());
  }
  return values;
}

nb::tuple Runner::OutputShapes(smelt_context* context, const smelt_tensor* inputs) {
  bool is_same = !known_shapes_.empty();
  for (size_t input = 0; is_same && input < inputs_.size(); ++input)
    is_same =
        std::ranges::equal(known_sizes_[input], std::span(inputs[input].shape, inputs[input].rank));
  if (is_same) return known_shapes_;

  nb::list shapes;
  for (size_t output = 0; output < outputs_.size(); ++output) {
    std::array<int64_t, SMELT_MAX_RANK> sizes;
    int32_t rank = 0;
    Check(smelt_context_output_shape(context, inputs, inputs_.size(), output, &rank, sizes.data()));
    nb::list shape;
    for (const int64_t size : std::span(sizes.data(), rank)) shape.append(size);
    shapes.append(nb::tuple(shape));
  }
  std::vector<std::vector<int64_t>> sizes;
  for (const smelt_tensor& input : std::span(inputs, inputs_.size()))
    sizes.emplace_back(input.shape, input.shape + input.rank);
  known_shapes_ = nb::tuple(shapes);
  known_sizes_ = std::move(sizes);
  return known_shapes_;
}

nb::object Runner::NewOutput(size_t position, nb::handle shape) const {
  double elements = 1;
  for (const nb::handle size : shape) elements *= static_cast<double>(nb::cast<int64_t>(size));
  std::optional<AlignedArrays> aligned;
  if (elements >= kAlignedElements) aligned.emplace();
  if (outputs_[position].layout == SMELT_COLUMN_MAJOR)
    return make_array_(shape, output_dtypes_[position], "F");
  return make_array_(shape, output_dtypes_[position]);
}

Runner::Context Runner::TakeContext() {
  if (!idle_.empty()) {
    Context context = std::move(idle_.back());
    idle_.pop_back();
    return context;
  }
  const smelt_context_options options = {
      .struct_size = sizeof(options), .threads = threads_, .gpu = gpu_};
  smelt_context* context = nullptr;
  Check(smelt_context_create(program(), &options, &context));
  return {context, smelt_context_free};
}

}  // namespace smelt::python
