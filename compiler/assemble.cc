#include "compiler/assemble.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <utility>

#include "absl/strings/str_join.h"
#include "compiler/checked_calls.h"
#include "compiler/copied_inputs.h"
#include "compiler/gpu/lower.h"
#include "compiler/gpu/tiled_product.h"
#include "compiler/kernel/packed_lookups.h"
#include "compiler/kernel/pattern.h"
#include "compiler/kernel/traffic.h"
#include "compiler/lines/lower.h"
#include "compiler/lowering/lower.h"
#include "compiler/packer.h"
#include "compiler/schedule/schedule.h"
#include "ir/types/hash_tables.h"
#include "ir/types/status.h"

namespace smelt {
namespace {

// Its phases name the pattern's own buffers.
struct LoweredPattern {
  PatternBuffers buffers;
  std::vector<Variant> variants;
};

std::string SubjectOf(const Graph& graph, const Kernel& kernel) {
  return kernel.computed.empty() ? FilePlace(graph.source, 0) + "an output"
                                 : Describe(graph.source, graph[kernel.computed.back()].origin);
}

// No memory is this large and no run this long. Below it, schedules may multiply a stride or a size
// by a count of lanes without overflow.
absl::Status CheckReach(const Graph& graph, Kernel& kernel) {
  static constexpr int64_t kFarthest = int64_t{1} << 50;
  const auto is_near = [](const Dim& dim) {
    return dim.valid() && std::clamp(dim.constant().value_or(0), -kFarthest, kFarthest) ==
                              dim.constant().value_or(0);
  };
  bool fits = true;
  for (const Stage& stage : kernel.stages) fits = fits && is_near(kernel.PointCount(stage.axes));
  ForEachAffine(kernel, [&](const Affine& position) {
    fits = fits && is_near(position.offset) &&
           std::ranges::all_of(position.axes, is_near, &Affine::Term::stride);
  });
  if (fits) return absl::OkStatus();
  return UserError(SubjectOf(graph, kernel),
                   ": it is too large: a size or a step through memory is over 2^50, or is too "
                   "long an expression");
}

absl::Status CheckGpuParameters(const Graph& graph, const Kernel& kernel, const Call& call) {
  for (const Variant& variant : call.variants) {
    for (const Phase& phase : variant.phases) {
      if (kFixedGpuParameters + phase.buffers.size() + phase.sizes.size() <= kMostGpuParameters)
        continue;
      return UserError(SubjectOf(graph, kernel), ": its kernel has ", phase.buffers.size(),
                       " tensors and ", phase.sizes.size(),
                       " symbolic sizes and strides, which is too many for a GPU");
    }
  }
  return absl::OkStatus();
}

bool TestsStrides(const Variant& variant) {
  return std::ranges::any_of(variant.condition.Symbols(), [](const std::string& name) {
    return IsStrideSymbol(Dim::Symbol(name));
  });
}

// Turns the pattern's numbers into the plan's.
void BindBuffers(const std::vector<int>& in_plan, Call& call) {
  for (Variant& variant : call.variants) {
    for (Phase& phase : variant.phases) {
      for (int& buffer : phase.buffers) buffer = in_plan[buffer];
    }
  }
}

void BindOffsets(const SymbolValues& offsets, Call& call) {
  const auto find = [&](absl::string_view name) { return offsets.Find(name); };
  for (Variant& variant : call.variants) {
    for (Phase& phase : variant.phases) {
      for (Dim& size : phase.sizes) {
        // Substituting simplifies anew, which takes long.
        if (std::ranges::any_of(size.Symbols(),
                                [&](const std::string& name) { return find(name).has_value(); }))
          size = size.Substitute(find);
      }
    }
  }
}

bool IsSizable(const Variant& variant) {
  return variant.condition.valid() && std::ranges::all_of(variant.phases, [](const Phase& phase) {
           return phase.units.valid() && phase.cycles.valid() && phase.scratch_bytes.valid() &&
                  std::ranges::all_of(phase.sizes, &Dim::valid);
         });
}

// With many symbols, an expression may outgrow a Dim. A later variant then serves those runs.
// `trees` are those of the last variants.
void DropUnsizableVariants(std::vector<Variant>& variants, std::vector<tree::Schedule>& trees) {
  for (auto from_end = std::ssize(variants); from_end > 1; --from_end) {
    if (IsSizable(variants.end()[-from_end])) continue;
    if (from_end <= std::ssize(trees)) trees.erase(trees.end() - from_end);
    variants.erase(variants.end() - from_end);
  }
}

class Assembler {
 public:
  Assembler(Assembly& assembly, const Graph& graph, const std::map<int, std::string>& names,
            absl::Span<const DenseInput> views, const Target& target, const SizeGuess& guess,
            const ScheduleHook& hook)
      : assembly_(assembly),
        graph_(graph),
        names_(names),
        views_(views),
        target_(target),
        guess_(guess),
        hook_(hook),
        packer_(assembly.plan, graph.limits) {}

  absl::Status SetCall(size_t position, Kernel& kernel, std::vector<int> dependencies,
                       const SymbolValues& offsets) {
    for (const int table : LookedUpBuffers(kernel)) {
      if (const auto copy = packer_.WholeCopyOf(table))
        LookUpInPanels(table, copy->first, copy->second, kernel);
    }
    for (const Expr& expr : kernel.exprs) {
      if (expr.kind == Expr::Kind::kLoad && expr.position.loaded.empty())
        swept_.insert(expr.target);
    }
    const std::vector<Buffer>& buffers = assembly_.plan.buffers;
    auto [pattern, used] = PatternOf(kernel, buffers);
    for (DenseInput input : views_) {
      input.buffer = static_cast<int>(std::ranges::find(used, input.buffer) - used.begin());
      if (input.buffer < std::ssize(used)) pattern.views.push_back(std::move(input));
    }
    auto known = patterns_.find(pattern);
    if (known == patterns_.end()) {
      SMELT_RETURN_IF_ERROR(Verify(kernel));
      SMELT_ASSIGN_OR_RETURN(LoweredPattern lowered, LowerPattern(pattern, position));
      known = patterns_.emplace(pattern, std::move(lowered)).first;
    }
    Call call = {kernel.nodes, std::move(dependencies), known->second.variants, kernel.failures,
                 BytesRead(kernel, buffers) + BytesWritten(kernel, buffers)};
    SMELT_RETURN_IF_ERROR(MakeRequestedBuffers(known->second.buffers, call, used));
    if (target_.is_checked) {
      BindAccessChecks(assembly_.plan, used, names_,
                       absl::StrCat(SubjectOf(graph_, kernel), ": kernel ", position), call);
    }
    BindBuffers(used, call);
    BindOffsets(offsets, call);
    if (target_.device == Device::kCuda)
      SMELT_RETURN_IF_ERROR(CheckGpuParameters(graph_, kernel, call));
    assembly_.plan.calls[position] = std::move(call);
    return absl::OkStatus();
  }

  absl::StatusOr<std::vector<PackingJob>> Finish() && { return std::move(packer_).Finish(swept_); }

 private:
  absl::StatusOr<LoweredPattern> LowerPattern(const KernelPattern& pattern, size_t position) {
    LoweredPattern result = {PatternBuffers(pattern.is_constant)};
    const auto add = [&](const auto& schedule, const Dim& condition, std::string summary) {
      result.variants.push_back(
          {condition, LowerPhases(schedule, result.buffers), std::move(summary)});
    };
    if (const std::optional<LineForm> form = LineFormOf(pattern.kernel, target_)) {
      for (lines::LoweredLines& lowered : lines::Lower(pattern.kernel, *form, target_, guess_,
                                                       /*partials=*/result.buffers.size())) {
        result.variants.push_back({lowered.condition,
                                   AddPhases(std::move(lowered.kernel), result.buffers),
                                   std::move(lowered.summary)});
      }
      if (result.variants.back().condition == 1) return result;
    }
    if (target_.device == Device::kCuda) {
      if (const std::optional<gpu::TiledProduct> product =
              gpu::AsTiledProduct(pattern.kernel, guess_, target_.machine.thresholds)) {
        add(*product, 1, ToString(*product));
        return result;
      }
      for (const gpu::Schedule& schedule : gpu::ChooseSchedules(pattern.kernel, guess_))
        add(schedule, schedule.condition, ToString(schedule));
      return result;
    }
    std::vector<StrideCase> cases =
        StrideCases(graph_, pattern.kernel, guess_, target_.machine.thresholds);
    std::vector<tree::Schedule> schedules =
        ChooseSchedules(pattern.kernel, target_, guess_, result.buffers, cases);
    for (const tree::Schedule& schedule : schedules) SMELT_RETURN_IF_ERROR(Verify(schedule));
    if (hook_) hook_(schedules);
    for (const tree::Schedule& schedule : schedules)
      add(schedule, schedule.condition(), Summary(schedule));
    assembly_.trees[position] = std::move(schedules);
    SMELT_RETURN_IF_ERROR(AddCopyingVariants(cases, result));
    SMELT_RETURN_IF_ERROR(AddViewVariants(pattern, result));
    DropUnsizableVariants(result.variants, assembly_.trees[position]);
    return result;
  }

  absl::Status AddViewVariants(const KernelPattern& pattern, LoweredPattern& lowered) {
    std::vector<int> inputs;
    for (const DenseInput& view : pattern.views) inputs.push_back(view.input);
    for (const tree::Schedule& schedule :
         ChooseViewSchedules(pattern.kernel, pattern.views, target_, guess_, lowered.buffers)) {
      SMELT_RETURN_IF_ERROR(Verify(schedule));
      lowered.variants.insert(lowered.variants.begin(),
                              {schedule.condition(), LowerPhases(schedule, lowered.buffers),
                               "for a view, " + Summary(schedule), inputs});
    }
    return absl::OkStatus();
  }

  absl::Status AddCopyingVariants(const std::vector<StrideCase>& cases, LoweredPattern& pattern) {
    if (cases.empty()) return absl::OkStatus();
    // By the position of the input that each copies.
    std::map<int, int> buffers;
    std::vector<Variant> copying;
    for (const StrideCase& own : cases) {
      std::vector<InputCopy> copies;
      for (const StridedInput& strided : own.inputs) {
        if (!buffers.contains(strided.input))
          buffers[strided.input] = pattern.buffers.Add(ByteSize(strided.type));
        const int buffer = buffers[strided.input];
        std::vector<StrideCase> none;
        const tree::Schedule schedule = ChooseSchedules(CopyKernel(own, strided, buffer), target_,
                                                        own.guess, pattern.buffers, none)
                                            .back();
        SMELT_RETURN_IF_ERROR(Verify(schedule));
        copies.push_back({LowerPhases(schedule, pattern.buffers).front(), buffer});
      }
      for (const Variant& usual : pattern.variants) {
        if (!TestsStrides(usual)) copying.push_back(AfterCopies(usual, own, copies));
      }
    }
    pattern.variants.insert(pattern.variants.begin(), copying.begin(), copying.end());
    return absl::OkStatus();
  }

  template <typename Schedule>
  std::vector<Phase> LowerPhases(const Schedule& schedule, PatternBuffers& buffers) {
    return AddPhases(Lower(schedule, target_, /*partials=*/buffers.size()), buffers);
  }

  std::vector<Phase> AddPhases(LoweredKernel lowered, PatternBuffers& buffers) {
    if (lowered.partial_bytes) buffers.Add(*lowered.partial_bytes);
    std::vector<Phase> phases;
    for (auto& [phase, function] : lowered.phases) {
      if (!phase.is_routine()) {
        const auto [entry, is_new] =
            functions_.try_emplace(function, std::ssize(assembly_.functions));
        if (is_new) assembly_.functions.push_back(std::move(function));
        phase.entry = entry->second;
      }
      phases.push_back(std::move(phase));
    }
    return phases;
  }

  // Extends `in_plan`, the position of each of the pattern's buffers, to those that a phase uses.
  absl::Status MakeRequestedBuffers(const PatternBuffers& own, const Call& call,
                                    std::vector<int>& in_plan) {
    constexpr int kNotMade = -1;
    in_plan.resize(own.size(), kNotMade);
    for (const Variant& variant : call.variants) {
      for (const Phase& phase : variant.phases) {
        for (const int buffer : phase.buffers) {
          if (in_plan[buffer] != kNotMade) continue;
          SMELT_ASSIGN_OR_RETURN(in_plan[buffer], Make(own.request(buffer), in_plan));
        }
      }
    }
    return absl::OkStatus();
  }

  absl::StatusOr<int> Make(PatternBuffers::Request request, const std::vector<int>& in_plan) {
    if (auto* packing = std::get_if<Packing>(&request)) {
      packing->buffer = in_plan[packing->buffer];
      return packer_.Pack(*packing);
    }
    assembly_.plan.buffers.push_back({Buffer::Kind::kTemporary, 0, std::get<Dim>(request)});
    return static_cast<int>(assembly_.plan.buffers.size()) - 1;
  }

  Assembly& assembly_;
  const Graph& graph_;
  const std::map<int, std::string>& names_;
  absl::Span<const DenseInput> views_;
  const Target& target_;
  const SizeGuess& guess_;
  const ScheduleHook& hook_;
  Packer packer_;
  // The buffers that a kernel reads without a loaded index.
  std::set<int> swept_;
  HashMap<KernelPattern, LoweredPattern> patterns_;
  // Different patterns may still come to the same loops.
  HashMap<loops::Function, int64_t> functions_;
};

}  // namespace

absl::StatusOr<Assembly> Assemble(const Graph& graph, FusedGraph fused,
                                  absl::Span<const DenseInput> views, const Target& target,
                                  const SizeGuess& guess, const ScheduleHook& hook,
                                  const Interrupter& interrupter) {
  Assembly assembly{{.signature = SignatureOf(graph),
                     .cpu_features = target.features,
                     .constants = std::move(fused.constants),
                     .buffers = std::move(fused.buffers),
                     .device = target.device}};
  for (Kernel& kernel : fused.kernels) SMELT_RETURN_IF_ERROR(CheckReach(graph, kernel));
  SMELT_ASSIGN_OR_RETURN(const std::vector<SymbolValues> offsets,
                         ShareCodeAmongLookalikes(fused.kernels, assembly.plan));
  Assembler assembler(assembly, graph, fused.names, views, target, guess, hook);
  assembly.plan.calls.resize(fused.kernels.size());
  // Lookups come last, when it is known which tables the products have packed.
  std::vector<size_t> order(fused.kernels.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_partition(
      order, [&](size_t i) { return LookedUpBuffers(fused.kernels[i]).empty(); });
  for (const size_t i : order) {
    SMELT_RETURN_IF_ERROR(interrupter.Check());
    SMELT_RETURN_IF_ERROR(
        assembler.SetCall(i, fused.kernels[i], std::move(fused.dependencies[i]), offsets[i]));
  }
  SMELT_ASSIGN_OR_RETURN(assembly.packings, std::move(assembler).Finish());
  // Few programs have a use for VNNI, and the others should not ask for it.
  if (std::ranges::none_of(assembly.functions, [](const loops::Function& function) {
        return std::ranges::any_of(function, [](const loops::Instruction& instruction) {
          return instruction.opcode == loops::Opcode::kAddPairs ||
                 instruction.opcode == loops::Opcode::kAddQuads;
        });
      }))
    std::erase_if(assembly.plan.cpu_features,
                  [](const std::string& feature) { return feature.ends_with("vnni"); });
  return assembly;
}

std::string SchedulesToText(const Assembly& assembly) {
  std::string text;
  for (size_t position = 0; position < assembly.plan.calls.size(); ++position) {
    const Call& call = assembly.plan.calls[position];
    const auto trees = assembly.trees.find(position);
    // Those for views and those that copy an input come first, and have no trees of their own.
    const size_t first_tree =
        call.variants.size() - (trees != assembly.trees.end() ? trees->second.size() : 0);
    for (size_t i = 0; i < call.variants.size(); ++i) {
      const Dim& condition = call.variants[i].condition;
      absl::StrAppend(&text, "kernel ", position, " (", absl::StrJoin(call.nodes, ", "), ")",
                      condition == 1 ? "" : ", if " + condition.ToString() + " > 0", ":",
                      i >= first_tree ? "\n" + ToString(trees->second[i - first_tree])
                                      : " " + call.variants[i].schedule + "\n");
    }
  }
  return text;
}

}  // namespace smelt
