#include "runtime/run/sized_plan.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "ir/types/checked_math.h"
#include "ir/types/status.h"
#include "ir/types/text.h"

namespace smelt {
namespace {

// Calls get one more thread only if it would be busy for this share of the run.
constexpr double kLeastUsefulShare = 0.05;

// An estimate that overflows is no reason to refuse a run.
double EstimateCycles(const Phase& phase, const SymbolValues& symbols) {
  const CheckedInt cycles =
      phase.cycles.Evaluate([&](absl::string_view name) { return symbols.Find(name); });
  return static_cast<double>(cycles.value_or(std::numeric_limits<int64_t>::max()));
}

absl::Status GrowToHold(const Dim& bytes, const SymbolValues& symbols, int64_t& room) {
  SMELT_ASSIGN_OR_RETURN(const int64_t value, symbols.Evaluate(bytes));
  const CheckedInt rounded = CheckedRoundUp(value, kCacheLine);
  if (!rounded) return UserError("a temporary of ", value, " bytes is too large");
  room = std::max(room, *rounded);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<const Variant*> ChooseVariant(const Call& call, const SymbolValues& symbols,
                                             absl::Span<const int> views) {
  for (const Variant& variant : absl::MakeSpan(call.variants).first(call.variants.size() - 1)) {
    if (!variant.views.empty() &&
        std::ranges::find_first_of(variant.views, views) == variant.views.end())
      continue;
    SMELT_ASSIGN_OR_RETURN(const int64_t value, symbols.Evaluate(variant.condition));
    if (value > 0) return &variant;
  }
  return &call.variants.back();
}

SizedPlan::SizedPlan(const Plan& plan)
    : plan_(plan), first_steps_(plan.calls.size() + 1), call_ends_(plan.calls.size()) {
  size_t steps = plan.calls.size();
  size_t sizes = 0;
  size_t buffers = 0;
  for (const Call& call : plan.calls) {
    for (const Variant& variant : call.variants) {
      for (const Phase& phase : variant.phases) {
        ++steps;
        sizes += phase.sizes.size();
        buffers += phase.buffers.size();
      }
    }
  }
  steps_.reserve(steps);
  sizes_.reserve(sizes);
  buffers_.reserve(buffers);

  int slots = 0;
  for (const Buffer& buffer : plan.buffers) {
    if (buffer.kind == Buffer::Kind::kTemporary) slots = std::max(slots, buffer.index + 1);
  }
  slot_bytes_.resize(slots);
  slot_offsets_.resize(slots + 1);
}

absl::Status SizedPlan::Evaluate(const SymbolValues& symbols, int thread_limit,
                                 absl::Span<const int> views) {
  steps_.clear();
  sizes_.clear();
  buffers_.clear();
  std::ranges::fill(slot_bytes_, 0);
  scratch_bytes_ = 0;
  for (int call = 0; call < plan_.calls.size(); ++call) {
    if (const absl::Status status = AddCall(call, symbols, thread_limit, views); !status.ok()) {
      const std::vector<std::string>& nodes = plan_.calls[call].nodes;
      return nodes.empty() ? status : WithContext("node " + Quoted(nodes.back()), status);
    }
    first_steps_[call + 1] = static_cast<int>(steps_.size());
  }
  cycles_ = 0;
  for (const Step& step : steps_) cycles_ += step.cycles;
  threads_ = CountThreads(thread_limit);
  return LayOutWorkspace();
}

absl::Status SizedPlan::AddCall(int call, const SymbolValues& symbols, int thread_limit,
                                absl::Span<const int> views) {
  SMELT_ASSIGN_OR_RETURN(const Variant* variant, ChooseVariant(plan_.calls[call], symbols, views));
  for (const Phase& phase : variant->phases) {
    SMELT_ASSIGN_OR_RETURN(const int64_t units, symbols.Evaluate(phase.units));
    if (units > 0) SMELT_RETURN_IF_ERROR(AddStep({call, &phase, units}, symbols, thread_limit));
  }
  if (steps_.size() == first_steps_[call]) steps_.push_back({call});
  return absl::OkStatus();
}

absl::Status SizedPlan::AddStep(Step step, const SymbolValues& symbols, int thread_limit) {
  const Phase& phase = *step.phase;
  step.cycles = std::max(0.0, EstimateCycles(phase, symbols));
  step.width = ThreadsWorthUsing(step.cycles, std::min<int64_t>(thread_limit, step.units));
  step.task_size = TaskSize::For(step.units, step.cycles);

  step.sizes = sizes_.data() + sizes_.size();
  for (const Dim& size : phase.sizes) {
    SMELT_ASSIGN_OR_RETURN(const int64_t value, symbols.Evaluate(size));
    sizes_.push_back(value);
  }
  step.buffers = buffers_.data() + buffers_.size();
  buffers_.resize(buffers_.size() + phase.buffers.size());
  steps_.push_back(step);

  // A temporary that only other variants use takes no room.
  for (const int position : phase.buffers) {
    const Buffer& buffer = plan_.buffers[position];
    if (buffer.kind != Buffer::Kind::kTemporary) continue;
    SMELT_RETURN_IF_ERROR(GrowToHold(buffer.bytes, symbols, slot_bytes_[buffer.index]));
  }
  if (plan_.device == Device::kCuda) return absl::OkStatus();
  return GrowToHold(phase.scratch_bytes, symbols, scratch_bytes_);
}

// Enough for the widest step, and for the calls that are under way together on average.
int SizedPlan::CountThreads(int thread_limit) {
  int widest = 1;
  double work = 0;
  double critical_path = 0;
  for (int call = 0; call < plan_.calls.size(); ++call) {
    double time = 0;
    for (const int earlier : plan_.calls[call].dependencies) {
      time = std::max(time, call_ends_[earlier]);
    }
    for (int index = first_step(call); index < first_step(call + 1); ++index) {
      const Step& step = steps_[index];
      const double cycles = std::max(0.0, step.cycles - kCyclesPerStep);
      widest = std::max(widest, step.width);
      work += cycles;
      time += cycles / step.width;
    }
    call_ends_[call] = time;
    critical_path = std::max(critical_path, time);
  }
  if (work - critical_path < kMinTaskCycles) return widest;
  const auto together = static_cast<int64_t>(std::ceil((work / critical_path) - kLeastUsefulShare));
  return std::max(widest, ThreadsWorthUsing(work, std::min<int64_t>(together, thread_limit)));
}

absl::Status SizedPlan::LayOutWorkspace() {
  CheckedInt bytes = 0;
  for (size_t slot = 0; slot < slot_bytes_.size(); ++slot) {
    bytes = CheckedAdd(bytes, slot_bytes_[slot]);
    slot_offsets_[slot + 1] = bytes.value_or(0);
  }
  bytes = CheckedAdd(bytes, CheckedMultiply(scratch_bytes_, threads_));
  if (!bytes) return UserError("the temporaries are too large: their size overflows 64 bits");
  temp_bytes_ = *bytes;
  return absl::OkStatus();
}

void SizedPlan::Place(const CodeImage& code, absl::Span<std::byte* const> ports,
                      std::byte* workspace) {
  PlaceBuffers(ports, [&](int index) { return plan_.constants[index].data; }, workspace);
  for (Step& step : steps_) {
    if (step.phase != nullptr) step.function = code.function(step.phase->entry);
  }
}

void SizedPlan::PlaceBuffers(absl::Span<std::byte* const> ports,
                             absl::FunctionRef<std::byte*(int)> constant, std::byte* workspace) {
  const auto address = [&](const Buffer& buffer) -> std::byte* {
    switch (buffer.kind) {
      case Buffer::Kind::kInput:
        return ports[buffer.index];
      case Buffer::Kind::kOutput:
        return ports[plan_.signature.inputs.size() + buffer.index];
      case Buffer::Kind::kConstant:
        return constant(buffer.index);
      case Buffer::Kind::kTemporary:
        return workspace + slot_offsets_[buffer.index];
    }
    return nullptr;
  };
  scratch_ = workspace + slot_offsets_.back();
  for (Step& step : steps_) {
    if (step.phase == nullptr) continue;
    std::byte** argument = step.buffers;
    for (const int position : step.phase->buffers) *argument++ = address(plan_.buffers[position]);
  }
}

}  // namespace smelt
