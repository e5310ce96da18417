// Plans whose kernels are C++ functions.

#ifndef SMELT_TESTS_RUNTIME_TEST_PLAN_H_
#define SMELT_TESTS_RUNTIME_TEST_PLAN_H_

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <list>
#include <memory>
#include <utility>
#include <vector>

#include "runtime/code/host.h"
#include "runtime/context.h"

namespace smelt {

// Enough cycles for a phase to be worth every thread.
inline constexpr int64_t kHeavy = 100'000'000;

struct Task {
  std::byte* const* buffers;
  const int64_t* sizes;
  int64_t begin;
  int64_t end;
  std::byte* scratch;
};

// It must outlive the contexts that it makes.
class TestPlan : public Plan {
 public:
  using Kernel = std::function<int32_t(const Task&)>;

  TestPlan() {
    const auto append = [this](auto number) {
      for (const std::byte byte : std::bit_cast<std::array<std::byte, sizeof(number)>>(number))
        code.push_back(byte);
    };
    if constexpr (kHostArchitecture == Architecture::kX86) {
      append(uint16_t{0xB848});  // movabs rax, Dispatch
      append(&Dispatch);
      append(uint16_t{0xE0FF});  // jmp rax
    } else {
      append(uint32_t{0x58000050});  // ldr x16, the address that follows
      append(uint32_t{0xD61F0200});  // br x16
      append(&Dispatch);
    }
  }

  // The kernel's address travels as a first size, which the kernel does not see.
  Phase Bind(Phase phase, Kernel kernel) {
    const Kernel& stored = kernels_.emplace_back(std::move(kernel));
    phase.sizes.insert(phase.sizes.begin(), std::bit_cast<int64_t>(&stored));
    return phase;
  }

  Call& AddCall(std::vector<Phase> phases, std::vector<int> dependencies = {}) {
    return calls.emplace_back(
        Call{.dependencies = std::move(dependencies), .variants = {{.phases = std::move(phases)}}});
  }

  std::unique_ptr<Context> NewContext(int threads, ThreadPool* pool = nullptr) const {
    return Context::Create(Program::Load(*this).value(), {threads, pool}).value();
  }

 private:
  static int32_t Dispatch(std::byte* const* buffers, const int64_t* sizes, int64_t begin,
                          int64_t end, std::byte* scratch) {
    return (*std::bit_cast<const Kernel*>(sizes[0]))({buffers, sizes + 1, begin, end, scratch});
  }

  std::list<Kernel> kernels_;
};

}  // namespace smelt

#endif  // SMELT_TESTS_RUNTIME_TEST_PLAN_H_
