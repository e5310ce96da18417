#include "runtime/program.h"

#include <utility>

#include "absl/strings/str_join.h"
#include "ir/types/status.h"
#include "ir/types/text.h"
#include "runtime/code/cpu_features.h"
#include "runtime/cuda/residence.h"
#include "runtime/run/sized_plan.h"
#include "runtime/threads/thread_count.h"
#include "runtime/verify_plan.h"

namespace smelt {
namespace {

// Strides that are not known yet are taken to be row-major.
absl::StatusOr<SymbolValues> WithStrides(const Signature& signature, SymbolValues symbols) {
  for (int input = 0; input < signature.inputs.size(); ++input) {
    const Port& port = signature.inputs[input];
    if (port.layout != Layout::kStrided) continue;
    SMELT_ASSIGN_OR_RETURN(const Extents shape, symbols.Evaluate(port.type.shape));
    const Extents strides = DenseStrides(port.type.dtype, shape);
    for (int axis = 0; axis < port.type.rank(); ++axis) {
      const std::string name = StrideSymbol(input, axis).ToString();
      if (!symbols.Find(name)) symbols.Set(name, strides[axis]);
    }
  }
  return symbols;
}

}  // namespace

absl::StatusOr<std::shared_ptr<const Program>> Program::Load(Plan plan) {
  SMELT_RETURN_IF_ERROR(VerifyPlan(plan));

  auto program = std::make_shared<Program>();
  if (plan.device == Device::kCpu) {
    SMELT_ASSIGN_OR_RETURN(program->code_, CodeImage::Load(plan));
  }
  program->plan_ = std::move(plan);
  return program;
}

absl::StatusOr<std::shared_ptr<cuda::Residence>> Program::ResidenceOn(int gpu) const {
  const std::scoped_lock lock(mutex_);
  if (const auto known = residences_.find(gpu); known != residences_.end()) return known->second;
  SMELT_ASSIGN_OR_RETURN(auto residence, cuda::Residence::Create(plan_, gpu));
  return residences_[gpu] = std::move(residence);
}

absl::Status Program::CheckCpu() const {
  std::vector<std::string> missing;
  for (const std::string& feature : plan_.cpu_features) {
    if (!HostHasFeature(feature)) missing.push_back(Printable(feature));
  }
  if (missing.empty()) return absl::OkStatus();
  return WithSource(signature(),
                    absl::FailedPreconditionError(absl::StrCat(
                        "the code was compiled for a CPU with ", absl::StrJoin(missing, ", "),
                        ", which this one lacks; compile it again for this one")));
}

absl::StatusOr<int64_t> TempBytes(const Plan& plan, const SymbolValues& symbols, int threads) {
  SMELT_RETURN_IF_ERROR(VerifyPlan(plan));
  SMELT_ASSIGN_OR_RETURN(const int thread_limit, ResolveThreadCount(threads));
  SMELT_ASSIGN_OR_RETURN(const SymbolValues values, WithStrides(plan.signature, symbols));
  SizedPlan sized(plan);
  SMELT_RETURN_IF_ERROR(WithSource(plan.signature, sized.Evaluate(values, thread_limit)));
  return sized.temp_bytes();
}

}  // namespace smelt
