#include "tests/compiler/hunt/compiled_graph.h"

#include <algorithm>
#include <cstddef>
#include <map>
#include <optional>
#include <sstream>
#include <utility>

#include "ir/types/status.h"
#include "runtime/compiled_file/checksum.h"
#include "runtime/compiled_file/plan_sections.h"
#include "runtime/context.h"
#include "runtime/cuda/gpu.h"
#include "tests/compiler/hunt/stepwise.h"

namespace smelt {
namespace {

// A GPU's memory has no guard pages, so it gets this much rubbish on both sides instead.
constexpr int64_t kGpuFenceBytes = int64_t{4} * kCacheLine;

// A tensor in memory of its own, with rubbish around it and in its gaps.
class FencedTensor {
 public:
  FencedTensor(const TensorView& like, const RunSetup& setup)
      : reach_(Reach(like).value_or(ByteRange())),
        memory_(reach_.end - reach_.begin, setup.edge,
                (setup.on_gpu ? kGpuFenceBytes : 0) +
                    (int64_t{setup.misalignment} * ByteSize(like.dtype))),
        tensor_{like, memory_.owner()} {
    tensor_.data = memory_.bytes().data() - reach_.begin;
  }

  const Tensor& tensor() const { return tensor_; }
  uint64_t Fingerprint() const {
    return Checksum({reinterpret_cast<const char*>(block().data()), block().size()});
  }
  bool FencesStand() const { return memory_.FencesStand(); }
  absl::Span<std::byte> block() const { return memory_.pages(); }

 private:
  ByteRange reach_;
  GuardedBytes memory_;
  Tensor tensor_;
};

template <typename T>
std::vector<T> Unfenced(const std::vector<FencedTensor>& fenced) {
  std::vector<T> tensors;
  for (const FencedTensor& each : fenced) tensors.push_back(each.tensor());
  return tensors;
}

// Copies the blocks to a GPU, fences and all, runs there, and copies them back.
absl::Status RunOnGpu(Context& context, const std::vector<FencedTensor>& inputs,
                      const std::vector<FencedTensor>& outputs) {
  SMELT_ASSIGN_OR_RETURN(const auto gpu, cuda::Gpu::Open(0));
  std::map<std::byte*, std::pair<size_t, cuda::Resource>> copies;
  std::vector<TensorView> views;
  for (const std::vector<FencedTensor>* side : {&inputs, &outputs}) {
    for (const FencedTensor& fenced : *side) {
      auto& [size, copy] = copies[fenced.block().data()];
      if (copy == nullptr) {
        size = fenced.block().size();
        SMELT_ASSIGN_OR_RETURN(copy, gpu->Allocate(size));
      }
      TensorView& view = views.emplace_back(fenced.tensor());
      view.data = static_cast<std::byte*>(copy.get()) + (view.data - fenced.block().data());
      view.gpu = 0;
    }
  }
  return gpu->Use([&] {
    for (const auto& [host, copy] : copies)
      SMELT_RETURN_IF_ERROR(gpu->Copy(copy.second.get(), host, copy.first, nullptr));
    const absl::Span<const TensorView> all = views;
    SMELT_RETURN_IF_ERROR(context.Run(all.first(inputs.size()), all.last(outputs.size())));
    for (const auto& [host, copy] : copies)
      SMELT_RETURN_IF_ERROR(gpu->Copy(host, copy.second.get(), copy.first, nullptr));
    return gpu->driver().wait_for_stream(nullptr);
  });
}

// The driver takes far longer to make its context again than a graph takes to run.
void KeepGpuOpen() { [[maybe_unused]] static const auto* const gpu = new auto(cuda::Gpu::Open(0)); }

absl::Status RunOnFenced(const std::shared_ptr<const Program>& program,
                         const std::vector<FencedTensor>& inputs,
                         const std::vector<FencedTensor>& outputs, const RunSetup& setup) {
  const std::vector<TensorView> in = Unfenced<TensorView>(inputs);
  const std::vector<TensorView> out = Unfenced<TensorView>(outputs);
  if (setup.threads == RunSetup::kStepwise) return RunStepwise(*program, in, out, setup.edge);
  if (program->plan().device == Device::kCuda) KeepGpuOpen();
  SMELT_ASSIGN_OR_RETURN(const auto context, Context::Create(program, {.threads = setup.threads}));
  if (setup.on_gpu) return RunOnGpu(*context, inputs, outputs);
  if (program->plan().device == Device::kCuda) return context->Run(in, out);
  SMELT_ASSIGN_OR_RETURN(const int64_t bytes, context->WorkspaceBytes(in, out));
  const GuardedBytes workspace(bytes, setup.edge);
  return context->Run(in, out, {.workspace = workspace.bytes()});
}

}  // namespace

absl::StatusOr<std::shared_ptr<const Program>> CompileAndLoad(const Graph& graph,
                                                              const CompileOptions& options) {
  SMELT_ASSIGN_OR_RETURN(const Plan plan, Compile(graph, options));
  // By way of a compiled file, so that every kind of plan is shown to survive one.
  SectionWriter writer;
  WritePlans({&plan}, writer);
  std::ostringstream file;
  SMELT_RETURN_IF_ERROR(writer.Write(file));
  const std::string bytes = file.str();
  SMELT_ASSIGN_OR_RETURN(const Sections sections, Sections::Parse({.bytes = bytes}));
  SMELT_ASSIGN_OR_RETURN(Plan loaded, ReadPlan(sections));
  return Program::Load(std::move(loaded));
}

absl::StatusOr<std::vector<Tensor>> RunFenced(const std::shared_ptr<const Program>& program,
                                              const std::vector<Tensor>& inputs,
                                              const RunSetup& setup) {
  std::vector<FencedTensor> ins;
  std::vector<std::optional<uint64_t>> must_keep;
  for (const Tensor& input : inputs) {
    CopyElements(input, ins.emplace_back(input, setup).tensor());
    must_keep.emplace_back(ins.back().Fingerprint());
  }
  SMELT_ASSIGN_OR_RETURN(const std::vector<Tensor> shapes,
                         program->AllocateOutputs(Unfenced<TensorView>(ins)));
  std::vector<FencedTensor> outs;
  for (int i = 0; i < shapes.size(); ++i) {
    const std::optional<int> alias = program->signature().outputs[i].alias;
    if (alias && setup.in_place) {
      outs.push_back(ins[*alias]);
      must_keep[*alias].reset();
    } else {
      outs.emplace_back(shapes[i], setup);
    }
  }
  SMELT_RETURN_IF_ERROR(RunOnFenced(program, ins, outs, setup));
  if (!std::ranges::all_of(outs, &FencedTensor::FencesStand)) return Bug("wrote outside an output");
  for (int i = 0; i < ins.size(); ++i) {
    if (must_keep[i] && must_keep[i] != ins[i].Fingerprint()) return Bug("changed input ", i);
  }
  return Unfenced<Tensor>(outs);
}

}  // namespace smelt
