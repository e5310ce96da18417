#include "compiler/lines/scan_plan.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "compiler/gpu/machine.h"
#include "compiler/kernel/tiny_kernels.h"
#include "compiler/lines/running.h"

namespace smelt::lines {
namespace {

// Gives each scan a reduction that combines as it does.
std::vector<Tier> AddTiers(Kernel& kernel) {
  std::vector<Tier> tiers;
  std::vector<size_t> depths(kernel.exprs.size());
  for (ExprId id = 0; id < std::ssize(kernel.exprs); ++id) {
    const Expr& expr = kernel.exprs[id];
    for (const ExprId used : Dependencies(expr)) depths[id] = std::max(depths[id], depths[used]);
    if (expr.kind != Expr::Kind::kScan) continue;

    Reduction reduction{.kind = static_cast<ReduceKind>(expr.target),
                        .element_dtype = kernel.exprs[expr.operands.front()].dtype,
                        .dtype = expr.dtype,
                        .value = expr.operands.front(),
                        .count = 1};
    // Some neighbours' product may pass the range of f32 where no running product does.
    if (reduction.kind == ReduceKind::kProd)
      reduction.attributes.Set(Attr::kAccumulate, DType::kF64);
    tiers.resize(std::max(tiers.size(), ++depths[id]));
    tiers[depths[id] - 1].scans.push_back(id);
    tiers[depths[id] - 1].reductions.push_back(static_cast<int>(kernel.reductions.size()));
    kernel.reductions.push_back(std::move(reduction));
  }
  tiers.push_back({{}, kernel.stages[kLineStage].reductions});
  return tiers;
}

// A step has lanes both ways where neither a line nor the number of lines fills a vector.
void ChooseLanes(ScanPlan& plan, const Target& target, const SizeGuess& guess) {
  const Kernel& kernel = plan.kernel;
  LineLayout& layout = plan.layout;
  const int most = ScannedLanes(kernel, tuning::kMostScannedLanes, target);
  if (layout.has_lanes_across()) {
    const int64_t lines = kernel.extents[*layout.across].constant().value_or(INT64_MAX);
    plan.finishes_each_step =
        lines > 0 && lines <= std::min(most / 2, tuning::kFewLanes) && guess(plan.length()) >= most;
    if (!plan.finishes_each_step) return;
    layout.step = static_cast<int>(lines);
    plan.lanes = static_cast<int>(std::bit_floor<unsigned>(2 * most / layout.step));
    return;
  }
  plan.lanes = ScannedLanes(kernel, plan.length(), target);
  const int64_t length = plan.length().constant().value_or(INT64_MAX);
  // Lanes along such a line are full, and only folding them would be slow.
  const bool fills_lanes =
      length == tuning::kLongestStackedLine && plan.tiers.back().reductions.empty();
  if (length < 1 || length > std::min(most, tuning::kLongestStackedLine) || fills_lanes ||
      !layout.StackAdjoiningLines(kernel, target, guess))
    return;
  plan.lanes = static_cast<int>(length);
}

// Chunks have a fixed length, so no result depends on the elements after it.
void ChooseScanChunks(ScanPlan& plan, const Target& target) {
  const bool on_gpu = target.device == Device::kCuda;
  plan.chunk_length = plan.length();
  if (plan.layout.FixedUnits(plan.kernel) >=
      (on_gpu ? gpu::kWantedLineThreads : tuning::kFewestUnits))
    return;
  const int64_t columns = plan.layout.has_lanes_across()
                              ? plan.kernel.extents[*plan.layout.across].constant().value_or(1)
                              : 1;
  const int64_t elements = on_gpu ? gpu::kLineChunk
                                  : target.machine.thresholds.chunk_elements /
                                        std::clamp<int64_t>(columns, 1, tuning::kLeastLineTile);
  const Dim length =
      Max(CeilDiv(elements, tuning::kMostScannedLanes), 1) * tuning::kMostScannedLanes;
  if (((2 * length) - 1 - plan.length()).IsNonNegative()) return;
  plan.chunk_length = length;
  plan.chunks = Max(CeilDiv(plan.length(), length), 1);
}

ScanPlan PlanFor(Kernel kernel, const Target& target, const SizeGuess& guess) {
  const Affine::Term line =
      std::ranges::find(kernel.exprs, Expr::Kind::kScan, &Expr::kind)->position.axes.front();
  const LineLayout layout = LineLayout::For(kernel, line.variable, target, guess);
  std::vector<Tier> tiers = AddTiers(kernel);
  ScanPlan plan{std::move(kernel), layout, std::move(tiers), line.stride != 1};
  ChooseLanes(plan, target, guess);
  ChooseScanChunks(plan, target);
  return plan;
}

// The number of lines must change no bit, so they keep their chunks and get no lanes along them.
ScanPlan ForFewLines(ScanPlan plan, Kernel kernel, int lines) {
  AddTiers(kernel);
  plan.kernel = std::move(kernel);
  plan.layout.step = lines;
  plan.finishes_each_step = true;
  return plan;
}

}  // namespace

std::vector<ScanPlan> PlanScans(const Kernel& kernel, const Target& target,
                                const SizeGuess& guess) {
  ScanPlan usual = PlanFor(kernel, target, guess);
  // A tiny size changes no bit of a scan, but it would change the order of a reduction after one.
  if (target.device != Device::kCpu ||
      std::ranges::any_of(kernel.reductions, &Reduction::DependsOnOrder))
    return {std::move(usual)};
  std::vector<ScanPlan> plans;
  for (const Dim& size : SizesThatMayBeTiny(kernel, guess)) {
    const bool counts_lines =
        usual.layout.has_lanes_across() && kernel.extents[*usual.layout.across] == size;
    if (!counts_lines && size != usual.length()) continue;
    for (auto& [fixed, tiny] : TinyKernels(kernel, size)) {
      plans.push_back(counts_lines ? ForFewLines(usual, std::move(fixed), tiny)
                                   : PlanFor(std::move(fixed), target, guess.With(size, tiny)));
      plans.back().condition = Min(size + 1 - tiny, tiny + 1 - size);
    }
  }
  plans.push_back(std::move(usual));
  return plans;
}

}  // namespace smelt::lines
