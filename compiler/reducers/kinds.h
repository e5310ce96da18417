#ifndef SMELT_COMPILER_REDUCERS_KINDS_H_
#define SMELT_COMPILER_REDUCERS_KINDS_H_

#include <memory>

#include "compiler/reducers/reducer.h"

namespace smelt {

// Sum and mean.
std::unique_ptr<Reducer> MakeSumReducer(const Reduction& reduction);
// Those that repeat one operation: product, extremes, all, any and the user's own. An extreme of
// floats may give either zero.
std::unique_ptr<Reducer> MakeMonoidReducer(const Reduction& reduction);
// This one puts -0 below 0.
std::unique_ptr<Reducer> MakeFloatExtremeReducer(const Reduction& reduction);
std::unique_ptr<Reducer> MakeVarianceReducer(const Reduction& reduction, Device device);
// For integers of up to 16 bits.
std::unique_ptr<Reducer> MakeExactVarianceReducer(const Reduction& reduction);
std::unique_ptr<Reducer> MakeLogSumExpReducer(const Reduction& reduction);
std::unique_ptr<Reducer> MakeArgReducer(const Reduction& reduction, const Kernel& kernel,
                                        StageId stage);

std::unique_ptr<Reducer> MakeRankingReducer(const Reduction& reduction);
std::unique_ptr<Reducer> MakeElementRankingReducer(const Reduction& reduction);

// For the reducers that keep indices. With at most 2^10 lanes, one within a block fits in 32 bits.
inline constexpr int64_t kIndexedBlockSteps = int64_t{1} << 20;
inline constexpr int64_t kNoIndex = -1;
// Small elements are widened to share the index's lanes.
DType DTypeBesideIndex(DType element);
// From one that counts from the origin of its block.
loops::Value WideIndex(loops::Value index, loops::Value origin);
// Whether index `a` wins where the elements are equal. Either way, kNoIndex loses.
loops::Value WinsTie(loops::Value a, loops::Value b, bool last_wins);

// f32 or f64: the least that holds the parts of float elements and meets `accumulate`.
DType FloatAccumulator(const Reduction& reduction);

// The lowest or the highest value of a register type.
Scalar Extreme(DType dtype, bool highest);

// Rounds an f64 or i64 result to the reduction's dtype, by way of `accumulator` if that is f32.
Element RoundResult(const loops::Values& parts, DType accumulator, DType dtype);

// Order makes no difference to an extreme, so its blocks may as well be long.
inline constexpr int64_t kExactBlockSteps = int64_t{1} << 20;

// For the reducers that hold floats as signed integers in the same order.
DType KeyTypeOfFloat(DType element);
// Puts a float's bits in that order: those of a negative one count downwards. It is its own
// inverse.
loops::Value Unfolded(loops::Value bits);

}  // namespace smelt

#endif  // SMELT_COMPILER_REDUCERS_KINDS_H_
