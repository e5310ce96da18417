#include "compiler/kernel/pattern.h"

#include <algorithm>
#include <set>

#include "compiler/machine.h"
#include "ir/types/hash_tables.h"
#include "ir/types/status.h"

namespace smelt {
namespace {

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

// A constant's stay as they are, for it may be packed. A symbol must not be negative.
std::vector<Dim*> MovableOffsets(Kernel& kernel, absl::FunctionRef<bool(int buffer)> is_constant) {
  std::vector<Dim*> offsets;
  for (Expr& expr : kernel.exprs) {
    if (expr.kind == Expr::Kind::kLoad && !is_constant(expr.target))
      offsets.push_back(&expr.position.offset);
  }
  for (Stage& stage : kernel.stages) {
    for (Store& store : stage.stores) {
      if (!store.site.in_row_buffer) offsets.push_back(&store.site.position.offset);
    }
  }
  std::erase_if(offsets, [](const Dim* offset) { return !offset->IsNonNegative(); });
  return offsets;
}

void NameOffsets(const std::vector<size_t>& family, std::vector<Kernel>& kernels, const Plan& plan,
                 std::vector<SymbolValues>& values) {
  std::vector<std::vector<Dim*>> offsets;
  for (const size_t member : family)
    offsets.push_back(MovableOffsets(kernels[member], [&](int buffer) {
      return plan.buffers[buffer].kind == Buffer::Kind::kConstant;
    }));
  for (size_t place = 0; place < offsets.front().size(); ++place) {
    if (std::ranges::all_of(offsets, [&](const std::vector<Dim*>& own) {
          return *own[place] == *offsets.front()[place];
        }))
      continue;
    // No user's symbol can have this name.
    const std::string name = absl::StrCat("@offset", place);
    for (size_t i = 0; i < family.size(); ++i) {
      // One that has symbols is an argument already.
      if (!offsets[i][place]->is_constant()) continue;
      values[family[i]].Set(
          name, std::exchange(*offsets[i][place], Dim::Symbol(name)).constant().value_or(0));
    }
  }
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

absl::StatusOr<std::vector<SymbolValues>> ShareCodeAmongLookalikes(std::vector<Kernel>& kernels,
                                                                   Plan& plan) {
  std::vector<SymbolValues> offsets(kernels.size());
  if (kernels.size() < tuning::kFewestLookalikes) return offsets;
  HashMap<KernelPattern, size_t> numbers_of_families;
  std::vector<std::vector<size_t>> families;
  for (size_t position = 0; position < kernels.size(); ++position) {
    KernelPattern blanked = PatternOf(kernels[position], plan.buffers).first;
    for (const ExprId id : LoadableNumbers(blanked.kernel)) blanked.kernel.exprs[id].bits = {};
    for (Dim* offset : MovableOffsets(
             blanked.kernel, [&](int buffer) -> bool { return blanked.is_constant[buffer]; }))
      *offset = 0;
    const auto [entry, is_new] =
        numbers_of_families.try_emplace(std::move(blanked), families.size());
    (is_new ? families.emplace_back() : families[entry->second]).push_back(position);
  }
  for (const std::vector<size_t>& family : families) {
    if (family.size() < tuning::kFewestLookalikes) continue;
    NameOffsets(family, kernels, plan, offsets);
    const Kernel& first = kernels[family.front()];
    std::vector<ExprId> differing = LoadableNumbers(first);
    std::erase_if(differing, [&](ExprId id) {
      return std::ranges::all_of(
          family, [&](size_t member) { return kernels[member].exprs[id] == first.exprs[id]; });
    });
    if (differing.empty()) continue;
    for (const size_t member : family)
      SMELT_RETURN_IF_ERROR(LoadNumbers(differing, kernels[member], plan));
  }
  return offsets;
}

}  // namespace smelt
