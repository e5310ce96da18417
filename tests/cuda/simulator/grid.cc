#include "tests/cuda/simulator/grid.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <map>
#include <set>
#include <span>

#include "absl/strings/str_cat.h"
#include "tests/cuda/simulator/controls.h"

namespace smelt::simulator {
namespace {

constexpr int kWarp = 32;
constexpr int kSector = 32;

struct Thread {
  std::vector<uint64_t> registers;
  // It waits at this instruction.
  int position = 0;
  // How often it has run each access to global memory, if traffic is counted.
  std::map<int, int> accesses;
};

class Runner {
 public:
  Runner(const Kernel& kernel, const Grid& grid, GlobalMemory& memory, Clock& clock)
      : kernel_(kernel),
        grid_(grid),
        memory_(memory),
        clock_(clock),
        threads_(grid.threads, {kernel.registers}) {
    for (size_t number = 0; number < threads_.size(); ++number) {
      std::vector<uint64_t>& registers = threads_[number].registers;
      registers[kThreadIndex] = number;
      registers[kBlockSize] = grid.threads;
      for (size_t i = 0; i < grid.parameters.size(); ++i)
        registers[kernel.parameters[i]] = grid.parameters[i];
    }
    clock_.first_round_of_launch = clock_.round + 1;
  }

  void RunBlock(unsigned block) {
    shared_ = Region(grid_.shared_bytes);
    frames_.clear();
    clock_.first_round_of_block = ++clock_.round;
    for (Thread& thread : threads_) {
      thread.registers[kBlockIndex] = block;
      thread.position = 0;
      thread.accesses.clear();
    }
    while (true) {
      for (size_t first = 0; first < threads_.size(); first += kWarp)
        RunWarp(
            std::span(threads_).subspan(first, std::min<size_t>(kWarp, threads_.size() - first)));
      if (Meet(threads_) == nullptr) break;
      Pass(threads_);
      ++clock_.round;
    }
    controls().requests += std::ssize(requests_);
    for (const auto& [request, sectors] : requests_) controls().sectors += std::ssize(sectors);
    requests_.clear();
  }

 private:
  bool HasLeft(const Thread& thread) const {
    return kernel_.code[thread.position].op == Op::kReturn;
  }

  // The one instruction that all who have not left wait at. Null if all have.
  const Instruction* Meet(std::span<const Thread> threads) const {
    const Instruction* place = nullptr;
    for (const Thread& thread : threads) {
      if (HasLeft(thread)) continue;
      const Instruction* own = &kernel_.code[thread.position];
      if (place != nullptr && own != place)
        throw Fault("threads wait at both " + place->text + " and " + own->text);
      place = own;
    }
    return place;
  }

  void Pass(std::span<Thread> threads) const {
    for (Thread& thread : threads) thread.position += HasLeft(thread) ? 0 : 1;
  }

  // Up to the next barrier.
  void RunWarp(std::span<Thread> warp) {
    while (true) {
      for (Thread& thread : warp) RunThread(thread);
      const Instruction* in = Meet(warp);
      if (in == nullptr || in->op == Op::kBarrier) return;
      std::array<uint64_t, kWarp> offered = {};
      for (size_t lane = 0; lane < warp.size(); ++lane)
        offered[lane] = warp[lane].registers[in->operands[1]];
      for (Thread& thread : warp) {
        const auto operand = [&](int i) -> uint32_t { return thread.registers[in->operands[i]]; };
        if (warp.size() != kWarp || operand(3) != kWarp - 1 || operand(4) != ~0U)
          throw Fault("a shuffle in part of a warp: " + in->text);
        thread.registers[in->operands[0]] = offered[operand(2) % kWarp];
      }
      Pass(warp);
    }
  }

  void RunThread(Thread& thread) {
    uint64_t* const registers = thread.registers.data();
    clock_.thread = static_cast<int>(registers[kThreadIndex]);
    for (;; ++thread.position) {
      const Instruction& in = kernel_.code[thread.position];
      if (in.guard >= 0 && ((registers[in.guard] & 1) != 0) != in.runs_if) continue;
      if (in.op < Op::kLoad) {
        Compute(in, registers);
      } else if (in.op < Op::kBranch) {
        Access(in, thread);
      } else if (in.op == Op::kBranch) {
        thread.position = in.target - 1;
      } else if (in.op == Op::kUnreachable) {
        throw Fault("a thread arrived at unreachable code");
      } else {
        return;
      }
    }
  }

  void Access(const Instruction& in, Thread& thread) try {
    uint64_t* const registers = thread.registers.data();
    const size_t count = in.op == Op::kAtomicMin ? 1 : in.operands.size() - 2;
    const size_t base = in.op == Op::kStore ? 0 : count;
    uint64_t offset = registers[in.operands[base]] + registers[in.operands[base + 1]];
    Region* region = &shared_;
    if (in.mode == Mode::kFrame) {
      offset -= kFrameAddress;
      region = &frames_.try_emplace(clock_.thread, kernel_.frame_bytes).first->second;
    } else if (in.mode != Mode::kShared) {
      GlobalMemory::Allocation* allocation = memory_.Find(offset);
      if (allocation == nullptr || (allocation->gpu != grid_.gpu && !allocation->is_managed))
        throw Fault("an illegal address");
      if (controls().counts_traffic) {
        requests_[{clock_.thread / kWarp, thread.position, thread.accesses[thread.position]++}]
            .insert(offset / kSector);
      }
      offset -= allocation->address;
      region = &allocation->region;
    }
    const size_t size = in.type.bits / 8;
    std::array<uint8_t, 32> bytes = {};
    if (in.op == Op::kStore) {
      for (size_t i = 0; i < count; ++i)
        std::memcpy(&bytes[i * size], &registers[in.operands[2 + i]], size);
      return region->Write(offset, bytes.data(), count * size, clock_);
    }
    region->Read(offset, bytes.data(), count * size, clock_);
    for (size_t i = 0; i < count; ++i) {
      uint64_t value = 0;
      std::memcpy(&value, &bytes[i * size], size);
      if (in.op == Op::kAtomicMin) {
        const uint64_t least = std::min(value, registers[in.operands.back()]);
        std::memcpy(region->Claim(offset, size), &least, size);
      }
      registers[in.operands[i]] = Extended(value, in.type);
    }
  } catch (const Fault& fault) {
    throw Fault(absl::StrCat(fault.what(), ", in block ", thread.registers[kBlockIndex],
                             ", thread ", clock_.thread, ": ", in.text));
  }

  const Kernel& kernel_;
  const Grid& grid_;
  GlobalMemory& memory_;
  Clock& clock_;
  std::vector<Thread> threads_;
  Region shared_{0};
  // By the thread's number.
  std::map<int, Region> frames_;
  // The sectors, by the warp, the instruction and how often it has run.
  std::map<std::array<int, 3>, std::set<uint64_t>> requests_;
};

}  // namespace

void RunGrid(const Kernel& kernel, const Grid& grid, GlobalMemory& memory) {
  static Clock clock;
  Runner runner(kernel, grid, memory, clock);
  for (unsigned block = 0; block < grid.blocks; ++block) runner.RunBlock(block);
}

}  // namespace smelt::simulator
