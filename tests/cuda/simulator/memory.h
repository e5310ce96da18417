#ifndef SMELT_TESTS_CUDA_SIMULATOR_MEMORY_H_
#define SMELT_TESTS_CUDA_SIMULATOR_MEMORY_H_

#include <cstdint>
#include <cstdlib>
#include <map>
#include <memory>
#include <vector>

namespace smelt::simulator {

// Says which accesses a GPU is sure to do in order. Time passes in rounds: one for each stretch of
// a block between barriers.
struct Clock {
  uint64_t round = 0;
  uint64_t first_round_of_block = 0;
  uint64_t first_round_of_launch = 0;
  int thread = 0;
};

// Bytes that know who touched them last. Each access throws Fault if it lies outside them, is not
// aligned, reads what nothing wrote, or races with another thread's.
class Region {
 public:
  explicit Region(size_t size);

  size_t size() const { return bytes_.size(); }
  void Read(uint64_t offset, void* to, size_t size, const Clock& clock);
  void Write(uint64_t offset, const void* from, size_t size, const Clock& clock);
  // For copies and atomics, which neither race nor need alignment. They count as written.
  uint8_t* Claim(uint64_t offset, size_t size);

 private:
  // Each is a round and a thread, or 0.
  struct History {
    uint64_t writer;
    uint64_t reader;
  };

  void Check(uint64_t offset, size_t size, size_t alignment) const;

  std::vector<uint8_t> bytes_;
  std::vector<uint8_t> is_written_;
  // From calloc, so that pages which no kernel touches cost nothing.
  std::unique_ptr<History[], decltype(&std::free)> history_;
};

// The memory of all GPUs. No address is one that the host could use, or is used twice.
class GlobalMemory {
 public:
  struct Allocation {
    uint64_t address;
    int gpu;
    Region region;
    bool is_managed = false;
  };

  uint64_t Allocate(size_t size, int gpu);
  bool Free(uint64_t address) { return allocations_.erase(address) > 0; }
  static bool IsDeviceAddress(uint64_t address) { return address >= kFirstAddress; }
  // Null if no allocation holds the address.
  Allocation* Find(uint64_t address);

 private:
  static constexpr uint64_t kFirstAddress = uint64_t{1} << 60;

  std::map<uint64_t, Allocation> allocations_;
  uint64_t next_ = kFirstAddress;
};

}  // namespace smelt::simulator

#endif  // SMELT_TESTS_CUDA_SIMULATOR_MEMORY_H_
