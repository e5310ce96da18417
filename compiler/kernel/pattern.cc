#include "compiler/kernel/pattern.h"

#include <algorithm>
#include <set>

#include "ir/types/hash_tables.h"
#include "ir/types/status.h"

namespace smelt {
namespace {

// For fewer, code with its numbers built in is worth its compile time.
constexpr size_t kFewestLookalikes = 8;

// A constant exponent has code, and bits, of its own.
std::vector<ExprId> LoadableNumbers(const Kernel& kernel) {
  std::set<ExprId> numbers;
  for (ExprId id = 0; id < std::ssize(kernel.exprs); ++id) {
    const Expr& expr = kernel.exprs[id];
    if (expr.kind == Expr::Kind::kConstant) numbers.insert(id);
    if (expr.kind == Expr::Kind::kElement && expr.op == ElementOp::kPow)
      numbers.erase(expr.operands.back());
  }
  return {numbers.begin(), numbers.end()};
}

absl::Status LoadNumbers(const std::vector<ExprId>& numbers, Kernel& kernel, Plan& plan) {
  constexpr int64_t kSlot = sizeof(Expr::bits);
  SMELT_ASSIGN_OR_RETURN(Tensor table, Tensor::Allocate(DType::kU8, {kSlot * std::ssize(numbers)}));
  int64_t offset = 0;
  for (const ExprId id : numbers) {
    Expr& expr = kernel.exprs[id];
    std::ranges::copy(expr.bits, table.data + offset);
    expr = {Expr::Kind::kLoad, expr.dtype, {}, {offset}, static_cast<int>(plan.buffers.size())};
    offset += kSlot;
  }
  plan.buffers.push_back(
      {Buffer::Kind::kConstant, static_cast<int>(plan.constants.size()), offset});
  plan.constants.push_back(std::move(table));
  return absl::OkStatus();
}

}  // namespace

std::pair<KernelPattern, std::vector<int>> PatternOf(Kernel kernel,
                                                     absl::Span<const Buffer> buffers) {
  kernel.nodes.clear();
  kernel.computed.clear();
  for (std::string& failure : kernel.failures) failure.clear();
  std::set<int> named;
  ForEachBuffer(kernel, [&](int& buffer) { named.insert(buffer); });
  std::vector<int> used(named.begin(), named.end());
  ForEachBuffer(kernel, [&](int& buffer) {
    buffer = static_cast<int>(std::ranges::lower_bound(used, buffer) - used.begin());
  });
  KernelPattern pattern = {std::move(kernel)};
  for (const int buffer : used)
    pattern.is_constant.push_back(buffers[buffer].kind == Buffer::Kind::kConstant);
  return {std::move(pattern), std::move(used)};
}

absl::Status ShareCodeAmongLookalikes(std::vector<Kernel>& kernels, Plan& plan) {
  if (kernels.size() < kFewestLookalikes) return absl::OkStatus();
  HashMap<KernelPattern, size_t> numbers_of_families;
  std::vector<std::vector<Kernel*>> families;
  for (Kernel& kernel : kernels) {
    KernelPattern blanked = PatternOf(kernel, plan.buffers).first;
    for (const ExprId id : LoadableNumbers(kernel)) blanked.kernel.exprs[id].bits = {};
    const auto [entry, is_new] =
        numbers_of_families.try_emplace(std::move(blanked), families.size());
    (is_new ? families.emplace_back() : families[entry->second]).push_back(&kernel);
  }
  for (const std::vector<Kernel*>& family : families) {
    if (family.size() < kFewestLookalikes) continue;
    std::vector<ExprId> differing = LoadableNumbers(*family.front());
    std::erase_if(differing, [&](ExprId id) {
      return std::ranges::all_of(family, [&](const Kernel* kernel) {
        return kernel->exprs[id] == family.front()->exprs[id];
      });
    });
    if (differing.empty()) continue;
    for (Kernel* kernel : family) SMELT_RETURN_IF_ERROR(LoadNumbers(differing, *kernel, plan));
  }
  return absl::OkStatus();
}

}  // namespace smelt
