// The loop level: structured loops over explicit vectors, one step short of LLVM IR.

#ifndef SMELT_COMPILER_LOOPS_FUNCTION_H_
#define SMELT_COMPILER_LOOPS_FUNCTION_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "ir/types/dtype.h"

namespace smelt::loops {

// Bool, an integer, f32 or f64; f16 only to convert to and from f32. One lane is a scalar. A vector
// may be wider than the CPU's: LLVM splits it over registers, which is how loops are unrolled.
struct Type {
  DType dtype = DType::kI64;
  int lanes = 1;

  friend bool operator==(Type, Type) = default;
};

// Signedness comes from the operands' type. Integers wrap, and floats follow IEEE 754 strictly.
enum class Opcode : uint8_t {
  kConstant,   // immediates: the bits of one element, or of each lane's
  kSize,       // immediates: a position in the function's `sizes`
  kFirstUnit,  // On a GPU, the thread block's one unit.
  kEndUnit,
  kThread,  // On a GPU, the thread's number in its thread block.

  kAdd,
  kSub,
  kMul,
  kDiv,  // Undefined for an integer zero, and for the lowest integer over -1.
  kRem,
  kNeg,
  kAbs,
  kSqrt,
  kFma,
  kScale,     // a * 2^b, for a whole b. Only if Target::has_scale.
  kAddPairs,  // On i32: the third operand, plus the products of the first two's i16 halves.
  kAddQuads,  // The same for the u8 quarters of the first and the i8 ones of the second. It needs
              // VNNI.
  kFloor,
  kCeil,
  kRoundEven,
  kAnd,
  kOr,
  kXor,
  kNot,
  kShiftLeft,  // Undefined from the type's width on, as is the next.
  kShiftRight,
  kEq,
  kLt,
  kLe,
  kSelect,
  kConvert,  // Float to integer truncates; out of range it gives an arbitrary value.
  kBitcast,  // May change the number of lanes.
  kSplat,
  kShuffle,  // immediates: a lane of the operands, laid end to end, for each lane; -1 for any
  kAnyLane,

  // Memory. immediates: the buffer. Offsets are in bytes and need no alignment. A scalar offset
  // means neighbouring elements; a vector gives each lane's. Masked lanes load as zero.
  kLoad,           // offset, [mask]
  kStore,          // offset, value, [mask]
  kUncachedStore,  // offset, value; past the caches. The address must have kUncachedAlignment.
  kPrefetch,       // offset; any address will do
  kAddress,        // The buffer's address, as an integer.
  kStoreFence,     // Makes uncached stores visible to other threads.
  kLookup,         // index; immediates: the bits of the table's elements

  // Control. kLoop and kIf open a scope, kEnd closes it, and values do not outlive their scope.
  kVariable,
  kRead,   // variable
  kWrite,  // variable, value
  kLoop,   // begin, end, step; its value is the counter
  kIf,     // condition; immediates: whether it is rarely true
  kElse,
  kEnd,
  kFail,  // immediates: the status to return at once

  // On a GPU. All threads of a thread block must come to the first two together.
  kFromThread,  // value, thread; the value that a thread of the same warp has
  kBarrier,     // What any thread of the thread block stored before it, all see after it.
  kReport,      // immediates: the status to end with. Unlike kFail, the thread goes on.
  // It comes last. immediates: the threads of a thread block, the buffers, the sizes, and the
  // thread blocks that a processor should have registers for, or 0 to leave that to the driver.
  kLaunch,
};

// In place of a position in the function's `buffers`: the thread's scratch memory or, on a GPU,
// the thread block's shared memory.
inline constexpr int kScratch = -1;

inline constexpr int kUncachedAlignment = 64;

struct Instruction {
  Opcode opcode;
  Type type;
  // Positions of earlier instructions.
  absl::InlinedVector<int, 3> operands;
  std::vector<int64_t> immediates;

  friend bool operator==(const Instruction&, const Instruction&) = default;
  template <typename H>
  friend H AbslHashValue(H state, const Instruction& in) {
    return H::combine(std::move(state), in.opcode, in.type.dtype, in.type.lanes, in.operands,
                      in.immediates);
  }
};

// The body of a KernelFunction. It has no name, so that equal kernels compare equal.
using Function = std::vector<Instruction>;

// Whether the result depends on the operands alone, and nothing else happens.
constexpr bool IsPure(Opcode opcode) {
  return opcode <= Opcode::kAnyLane || opcode == Opcode::kAddress || opcode == Opcode::kLookup;
}

std::string ToString(const Function& function);

// Checks operand types, and that scopes nest and values stay within theirs.
absl::Status Verify(const Function& function);

}  // namespace smelt::loops

#endif  // SMELT_COMPILER_LOOPS_FUNCTION_H_
