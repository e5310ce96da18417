// The part of PTX that smelt's kernels come to, as the PTX ISA defines it. Anything else is
// refused, and so is arithmetic that is approximate, flushes denormals, or leaves the driver free
// to fuse.

#ifndef SMELT_TESTS_CUDA_SIMULATOR_PTX_H_
#define SMELT_TESTS_CUDA_SIMULATOR_PTX_H_

#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

namespace smelt::simulator {

// What would go wrong on a GPU, or might.
struct Fault : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Type {
  // As PTX spells it: 'b', 'u', 's', 'f', or 'p' for a predicate.
  char kind = 0;
  int bits = 0;
};

enum class Op : uint8_t {
  kMov,
  kPack,
  kUnpack,
  kAdd,
  kSub,
  kMul,
  kMad,
  kDiv,
  kRem,
  kRcp,
  kSqrt,
  kAbs,
  kNeg,
  kMin,
  kMax,
  kCopySign,
  kAnd,
  kOr,
  kXor,
  kNot,
  kShl,
  kShr,
  kFunnelShift,
  kBitExtract,
  kBitInsert,
  kPermute,
  kLeadingZeros,
  kSelect,
  kCompare,
  kConvert,

  kLoad,
  kStore,
  kAtomicMin,
  kBranch,
  // LLVM writes `exit` only where it has proved that no thread arrives.
  kUnreachable,
  kReturn,
  kBarrier,
  kShuffle,
};

// Of the modifiers, those that change a result.
enum class Mode : uint8_t {
  kPlain,
  kHigh,
  kWide,
  kLeft,
  kToEven,
  kToZero,
  kDown,
  kUp,
  kShared,
  kFrame,
  kPair
};

// The orders of two numbers for which a comparison holds.
enum Order : uint8_t { kLess = 1, kEqual = 2, kGreater = 4, kUnordered = 8 };

struct Instruction {
  Op op = Op::kMov;
  Mode mode = Mode::kPlain;
  Type type;
  // Of a conversion's operand.
  Type from;
  int orders = 0;
  // Registers, in the order of the text. Literals and parameters have registers too, and an address
  // is two: its base and its offset.
  std::vector<int> operands;
  int guard = -1;
  bool runs_if = true;
  int target = 0;
  std::string text;
};

// The first registers.
enum SpecialRegister : uint8_t { kThreadIndex, kBlockIndex, kBlockSize, kSpecialRegisters };

// An array in global memory.
struct Table {
  int address_register;
  std::vector<uint8_t> bytes;
};

// Where a thread's own memory lies. No other may be reached by a generic address.
constexpr uint64_t kFrameAddress = uint64_t{1} << 40;

struct Kernel {
  std::string name;
  int most_threads = 1024;
  size_t frame_bytes = 0;
  std::vector<int> parameters;
  // Their first values.
  std::vector<uint64_t> registers;
  std::vector<Table> tables;
  std::vector<Instruction> code;
};

// A module with one kernel. Throws Fault.
Kernel Parse(const std::string& ptx);

// Runs an instruction from before Op::kLoad.
void Compute(const Instruction& instruction, uint64_t* registers);

// The low bits of a value as a number of the type.
inline uint64_t Extended(uint64_t value, Type type) {
  const int spare = 64 - type.bits;
  return type.kind == 's' ? static_cast<int64_t>(value << spare) >> spare : value << spare >> spare;
}

}  // namespace smelt::simulator

#endif  // SMELT_TESTS_CUDA_SIMULATOR_PTX_H_
