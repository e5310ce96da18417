#include "compiler/fusion/in_place.h"

#include <algorithm>
#include <queue>
#include <set>
#include <utility>

namespace smelt {
namespace {

// Whether every needed load of `input` is at exactly `position`. If that is null, none may be
// needed.
bool LoadsOnlyAt(const Kernel& kernel, const std::vector<bool>& needed, int input,
                 const Affine* position) {
  for (size_t id = 0; id < needed.size(); ++id) {
    const Expr& expr = kernel.exprs[id];
    if (!needed[id] || expr.kind != Expr::Kind::kLoad || expr.target != input) continue;
    if (position == nullptr || expr.position != *position) return false;
  }
  return true;
}

// By a stage that starts when `stage`, or one around it, has ended.
bool IsLoadedAfter(const Kernel& kernel, StageId stage, int input) {
  for (const StageId outer : StagesAround(kernel, stage)) {
    const std::vector<StageId>& sweeps = kernel.stages[outer].children;
    for (auto later = std::ranges::find(sweeps, stage) + 1; later != sweeps.end(); ++later) {
      if (!LoadsOnlyAt(kernel, NeededWithin(kernel, *later), input, nullptr)) return true;
    }
    stage = outer;
  }
  return false;
}

// A stage stores only after all its loads at that point. Column reductions store after every row.
bool ReadsBeforeItWrites(const Kernel& kernel, int input, int output) {
  for (StageId stage = 0; stage < std::ssize(kernel.stages); ++stage) {
    for (const Store& store : kernel.stages[stage].stores) {
      if (store.site.in_row_buffer || store.site.buffer != output) continue;
      if (!LoadsOnlyAt(kernel, NeededWithin(kernel, kRoot), input, &store.site.position))
        return false;
      if (IsLoadedAfter(kernel, stage, input)) return false;
    }
  }
  return true;
}

void ReplaceBuffer(Kernel& kernel, int from, int to) {
  ForEachBuffer(kernel, [&](int& buffer) { buffer = buffer == from ? to : buffer; });
}

Kernel CopyKernel(const TensorType& type, int from, int to) {
  const Affine position = Affine::OfAxis(0, ByteSize(type.dtype));
  Kernel kernel;
  kernel.extents = {ElementCount(type.shape)};
  kernel.exprs = {{Expr::Kind::kLoad, type.dtype, {}, position, from}};
  kernel.stages[kRoot] = {.axes = {0}, .stores = {{{to, position}, 0}}};
  return kernel;
}

class InPlace {
 public:
  explicit InPlace(FusedGraph& fused)
      : fused_(fused), readers_(fused.buffers.size()), writers_(fused.buffers.size()) {
    for (int kernel = 0; kernel < std::ssize(fused.kernels); ++kernel) {
      for (int buffer : BuffersRead(fused.kernels[kernel])) readers_[buffer].push_back(kernel);
      for (int buffer : BuffersWritten(fused.kernels[kernel])) writers_[buffer].push_back(kernel);
    }
  }

  bool OrderReadersFirst(int input, int output) {
    for (int writer : writers_[output]) {
      if (!ReadsBeforeItWrites(fused_.kernels[writer], input, output)) return false;
      std::vector<int> others = readers_[input];
      if (std::erase(others, writer) > 0) fused_.kernels[writer].updates_in_place = true;
      if (AnyWaitsFor(others, writer)) return false;
      std::ranges::copy(others, std::back_inserter(fused_.dependencies[writer]));
    }
    return true;
  }

  void WriteThroughCopy(const TensorType& type, int input, int output) {
    const int temporary = static_cast<int>(fused_.buffers.size());
    fused_.buffers.push_back({Buffer::Kind::kTemporary, 0, ByteSize(type)});
    for (int kernel : writers_[output]) ReplaceBuffer(fused_.kernels[kernel], output, temporary);
    for (int kernel : readers_[output]) ReplaceBuffer(fused_.kernels[kernel], output, temporary);
    fused_.kernels.push_back(CopyKernel(type, temporary, output));
    std::ranges::copy(readers_[input],
                      std::back_inserter(fused_.dependencies.emplace_back(writers_[output])));
  }

 private:
  // Also true if that would take long to rule out, which keeps many aliases linear.
  bool AnyWaitsFor(std::vector<int> pending, int awaited) const {
    constexpr int kMostSearched = 4096;
    HashSet<int> seen;
    for (int searched = 0; !pending.empty(); ++searched) {
      const int kernel = pending.back();
      pending.pop_back();
      if (kernel == awaited || searched + pending.size() > kMostSearched) return true;
      if (seen.insert(kernel).second)
        std::ranges::copy(fused_.dependencies[kernel], std::back_inserter(pending));
    }
    return false;
  }

  FusedGraph& fused_;
  std::vector<std::vector<int>> readers_;
  std::vector<std::vector<int>> writers_;
};

// Puts each kernel after its dependencies again, moving as few as it can.
void SortKernels(FusedGraph& fused) {
  const int count = static_cast<int>(fused.kernels.size());
  std::vector<std::vector<int>> dependents(count);
  std::vector<size_t> waiting(count);
  std::priority_queue<int, std::vector<int>, std::greater<>> ready;
  for (int kernel = 0; kernel < count; ++kernel) {
    for (int dependency : fused.dependencies[kernel]) dependents[dependency].push_back(kernel);
    waiting[kernel] = fused.dependencies[kernel].size();
    if (waiting[kernel] == 0) ready.push(kernel);
  }
  std::vector<Kernel> kernels = std::exchange(fused.kernels, {});
  const std::vector<std::vector<int>> dependencies = std::exchange(fused.dependencies, {});
  std::vector<int> new_position(count);
  while (!ready.empty()) {
    const int kernel = ready.top();
    ready.pop();
    new_position[kernel] = static_cast<int>(fused.kernels.size());
    fused.kernels.push_back(std::move(kernels[kernel]));
    std::set<int> earlier;
    for (int dependency : dependencies[kernel]) earlier.insert(new_position[dependency]);
    fused.dependencies.emplace_back(earlier.begin(), earlier.end());
    for (int dependent : dependents[kernel]) {
      if (--waiting[dependent] == 0) ready.push(dependent);
    }
  }
}

}  // namespace

void AllowUpdatesInPlace(const Graph& graph, FusedGraph& fused) {
  InPlace in_place(fused);
  for (size_t position = 0; position < graph.outputs.size(); ++position) {
    const GraphOutput& output = graph.outputs[position];
    const int buffer = static_cast<int>(graph.inputs.size() + position);
    if (!output.alias || in_place.OrderReadersFirst(*output.alias, buffer)) continue;
    in_place.WriteThroughCopy(graph[output.node].type, *output.alias, buffer);
    fused.crossings.push_back(
        {static_cast<int>(fused.buffers.size()) - 1, output.name, refusals::kInputStillNeeded});
  }
  SortKernels(fused);
}

}  // namespace smelt
