#include "tests/compiler/hunt/miscompile.h"

#include <algorithm>
#include <cstring>

#include "absl/strings/str_cat.h"
#include "compiler/tree/tree.h"
#include "ir/interpreter/cursor.h"
#include "ir/interpreter/interpreter.h"
#include "ir/tolerance/reference.h"
#include "ir/types/status.h"
#include "runtime/code/cpu_features.h"
#include "tests/compiler/hunt/compiled_graph.h"
#include "tests/compiler/hunt/fast_reference/fast_reference.h"
#include "tests/support/random_padded.h"

namespace smelt {
namespace {

using Tensors = std::vector<Tensor>;

absl::Status Blame(size_t output, absl::string_view when, const std::string& mismatch) {
  return mismatch.empty() ? absl::OkStatus() : Bug("output ", output, " ", when, ": ", mismatch);
}

absl::Status CheckSameBits(const Tensors& first, const Tensors& again, absl::string_view when) {
  for (size_t i = 0; i < first.size(); ++i) {
    const size_t bytes = first[i].size() * ByteSize(first[i].dtype);
    if (first[i].strides == again[i].strides &&
        std::memcmp(first[i].data, again[i].data, bytes) == 0)
      continue;
    SMELT_RETURN_IF_ERROR(Blame(i, when, FindBitMismatch(first[i], again[i])));
  }
  return absl::OkStatus();
}

absl::Status CheckValues(const Example& example, Judge judge, const Tensors& found, Trial& trial) {
  std::vector<Reference> interpreted;
  if (judge != Judge::kFastReference) {
    SMELT_ASSIGN_OR_RETURN(interpreted, References(example.graph, example.views()));
    for (size_t i = 0; i < found.size(); ++i)
      SMELT_RETURN_IF_ERROR(
          Blame(i, "beside the interpreter", FindMismatch(interpreted[i], found[i])));
  }
  if (judge == Judge::kInterpreter) return absl::OkStatus();
  SMELT_ASSIGN_OR_RETURN(const std::vector<Reference> fast,
                         FastReferences(example.graph, example.views()));
  for (size_t i = 0; i < interpreted.size(); ++i)
    SMELT_RETURN_IF_ERROR(
        Blame(i, "of the interpreter", FindFastMismatch(fast[i], interpreted[i].value)));
  for (size_t i = 0; i < found.size(); ++i) {
    SMELT_RETURN_IF_ERROR(
        Blame(i, "beside the fast reference", FindFastMismatch(fast[i], found[i])));
    ++trial.outputs;
    trial.tight_outputs += IsTight(fast[i]) ? 1 : 0;
  }
  return absl::OkStatus();
}

std::vector<RunSetup> SetupsFor(const Setting& setting) {
  // Only an aligned tensor in a GPU's memory is used where it lies.
  if (setting.device == Device::kCuda)
    return {{}, {2, 0, true, true}, {setting.threads, 3, false, true}};
  // Multiples of 16 bytes have a way of their own past the caches.
  const int misalignment = setting.threads % 2 == 1 ? 1 : 2 * setting.threads;
  return {{.threads = RunSetup::kStepwise},
          {.threads = RunSetup::kStepwise, .in_place = true, .edge = Edge::kEnd},
          {.threads = setting.threads,
           .misalignment = misalignment,
           .in_place = setting.threads % 2 == 0}};
}

Tensor Unpadded(const Tensor& tensor, const Shape& shape, int64_t length) {
  const auto axis = std::ranges::find(shape, PaddedDim());
  return axis == shape.end() ? tensor : SlicedView(tensor, axis - shape.begin(), 0, length, 1);
}

absl::Status CheckPadding(const std::shared_ptr<const Program>& program, const Tensors& inputs,
                          const Tensors& outputs, int64_t length) {
  const Signature& signature = program->signature();
  Tensors shorter;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Port& port = signature.inputs[i];
    SMELT_ASSIGN_OR_RETURN(
        shorter.emplace_back(),
        Tensor::WithLayout(Unpadded(inputs[i], port.type.shape, length), port.layout));
  }
  SMELT_ASSIGN_OR_RETURN(const Tensors found, RunFenced(program, shorter));
  for (size_t i = 0; i < found.size(); ++i) {
    const Tensor expected = Unpadded(outputs[i], signature.outputs[i].type.shape, length);
    SMELT_RETURN_IF_ERROR(
        Blame(i, absl::StrCat("at a length of ", length), FindBitMismatch(expected, found[i])));
  }
  return absl::OkStatus();
}

// The same elements in a part of a larger tensor.
absl::StatusOr<Tensor> AsSlice(const Tensor& tensor, Layout layout, int cut_axes) {
  Extents whole = tensor.shape;
  const auto is_cut = [&](int axis) { return (cut_axes >> axis & 1) != 0; };
  for (int axis = 0; axis < tensor.rank(); ++axis) whole[axis] += is_cut(axis) ? 1 : 0;
  SMELT_ASSIGN_OR_RETURN(Tensor slice, Tensor::Allocate(tensor.dtype, whole, layout));
  slice.shape = tensor.shape;
  CopyElements(tensor, slice);
  return slice;
}

absl::Status CheckOtherStrides(const std::shared_ptr<const Program>& program, const Tensors& inputs,
                               const Tensors& expected) {
  using enum Layout;
  for (const auto& [layout, cut_axes] :
       {std::pair(kRowMajor, 0), {kColumnMajor, 0}, {kRowMajor, 6}, {kColumnMajor, 3}}) {
    Tensors others;
    for (const Tensor& input : inputs) {
      SMELT_ASSIGN_OR_RETURN(others.emplace_back(), AsSlice(input, layout, cut_axes));
    }
    SMELT_ASSIGN_OR_RETURN(const Tensors found, RunFenced(program, others));
    SMELT_RETURN_IF_ERROR(CheckSameBits(expected, found, "with other strides"));
  }
  return absl::OkStatus();
}

// Nearly all of the hunt's time is LLVM's, so it is spared the variants that will not run.
void DropOtherVariants(std::vector<tree::Schedule>& variants, const SymbolValues& symbols) {
  tree::Schedule taken = std::move(*std::ranges::find_if(variants, [&](const tree::Schedule& one) {
    return symbols.Evaluate(one.condition()).value() > 0;
  }));
  taken.conditions.clear();
  variants = {std::move(taken)};
}

// For code that runs once, to be held against the plain code. That checks LLVM's optimiser too.
absl::StatusOr<Tensors> RunUnoptimised(const Example& example, CompileOptions options,
                                       const SymbolValues& symbols) {
  options.adjust_target = [adjust = options.adjust_target](Target& target) {
    adjust(target);
    target.is_optimised = target.device == Device::kCuda;
  };
  options.as_declared = true;
  options.adjust_schedules = [&](std::vector<tree::Schedule>& variants) {
    DropOtherVariants(variants, symbols);
  };
  SMELT_ASSIGN_OR_RETURN(const auto program, CompileAndLoad(example.graph, options));
  return RunFenced(program, example.inputs);
}

std::vector<FixedStride> FixedStrides(const Example& example, unsigned axes) {
  std::vector<FixedStride> fixed;
  for (size_t i = 0; i < example.inputs.size(); ++i) {
    const GraphInput& input = example.graph.inputs[i];
    for (int axis = 0; input.layout == Layout::kStrided && axis < example.inputs[i].rank();
         ++axis) {
      if ((axes >> axis & 1) != 0)
        fixed.push_back(
            {example.graph[input.node].origin.name, axis, example.inputs[i].strides[axis]});
    }
  }
  return fixed;
}

absl::Status CheckTwin(const Example& example, Setting setting, const SymbolValues& symbols,
                       const Tensors& expected) {
  setting.cpu = *setting.twin_cpu;
  SMELT_ASSIGN_OR_RETURN(const Tensors found,
                         RunUnoptimised(example, OptionsFor(example, setting), symbols));
  return CheckSameBits(expected, found, "on " + setting.cpu);
}

absl::Status CheckCompiled(const Example& example, const Setting& setting, Trial& trial) {
  SymbolValues symbols;
  SMELT_RETURN_IF_ERROR(symbols.Bind(SignatureOf(example.graph), example.views()));
  CompileOptions options = OptionsFor(example, setting);
  std::optional<Tensors> first;
  if (setting.is_checked) {
    // It names a stray access, where plain code would only crash.
    CompileOptions checked = options;
    checked.checked = true;
    SMELT_ASSIGN_OR_RETURN(first, RunUnoptimised(example, checked, symbols));
  }
  options.adjust_schedules = [&](std::vector<tree::Schedule>& variants) {
    trial.schedules.push_back(FeaturesOf(variants, symbols));
    if (!setting.unpadded && !setting.varies_strides) DropOtherVariants(variants, symbols);
  };
  SMELT_ASSIGN_OR_RETURN(const auto program, CompileAndLoad(example.graph, options));
  int run = 0;
  for (const RunSetup& setup : SetupsFor(setting)) {
    SMELT_ASSIGN_OR_RETURN(const Tensors found, RunFenced(program, example.inputs, setup));
    if (!first) first = found;
    SMELT_RETURN_IF_ERROR(CheckSameBits(*first, found, absl::StrCat("in run ", run++)));
  }
  if (setting.twin_cpu) SMELT_RETURN_IF_ERROR(CheckTwin(example, setting, symbols, *first));
  if (setting.varies_strides)
    SMELT_RETURN_IF_ERROR(CheckOtherStrides(program, example.inputs, *first));
  if (setting.unpadded)
    SMELT_RETURN_IF_ERROR(CheckPadding(program, example.inputs, *first, *setting.unpadded));
  return CheckValues(example, setting.judge, *first, trial);
}

}  // namespace

CompileOptions OptionsFor(const Example& example, const Setting& setting) {
  const bool mimics_avx512 = setting.cpu == "x86-64-v4" && !HostHasFeature("avx512bw");
  const auto adjust = [mimics_avx512, thresholds = setting.thresholds](Target& target) {
    target.machine.thresholds = thresholds.value_or(target.machine.thresholds);
    if (!mimics_avx512) return;
    target.machine.vector_bytes = 64;
    target.machine.vector_registers = 32;
    target.has_mask_registers = true;
  };
  return {.cpu = mimics_avx512 ? "" : setting.cpu,
          .fixed_symbols = setting.fixes_symbols ? example.sizes() : SymbolValues(),
          .threads = 1,
          .fusing = setting.fusing,
          .device = setting.device,
          .as_declared = !setting.varies_strides,
          .fixed_strides = FixedStrides(example, setting.fixed_strides),
          .adjust_target = adjust};
}

std::string FindMiscompile(const Example& example, const Setting& setting, Trial* trial) {
  Trial unwanted;
  return std::string(
      CheckCompiled(example, setting, trial != nullptr ? *trial : unwanted).message());
}

}  // namespace smelt
