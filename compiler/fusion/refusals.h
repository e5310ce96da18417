// Why a value goes through memory, in words for the graph's author.

#ifndef SMELT_COMPILER_FUSION_REFUSALS_H_
#define SMELT_COMPILER_FUSION_REFUSALS_H_

#include "absl/strings/string_view.h"

namespace smelt {

struct Refusal {
  absl::string_view reason;
  // Empty if the author can do nothing about it.
  absl::string_view remedy;
};

namespace refusals {

inline constexpr Refusal kAcrossRows = {
    "its users need more than one row of it at a time",
    "keep the nodes before and after it along the same axes, or store it in a narrower dtype"};
inline constexpr Refusal kTotal = {"its users wait for a total over all rows", ""};
inline constexpr Refusal kLine = {
    "a scan, a scatter, a sort, a search or a rolling window goes through memory in its own way",
    ""};
inline constexpr Refusal kManyParts = {
    "a concat of many parts is written part by part",
    "apply its users to each part instead, or concatenate at most 4 parts"};
inline constexpr Refusal kSharedTable = {
    "it is looked up in weights that a product reads in another order", ""};
inline constexpr Refusal kTooLarge = {"the kernel would be too large", ""};
inline constexpr Refusal kKernelBetween = {
    "another kernel must run between it and its users",
    "see whether its users need the result of that other kernel"};
inline constexpr Refusal kLosesRows = {"rows would be lost", ""};
inline constexpr Refusal kProduct = {"a product of matrices would lose more speed than that saves",
                                     ""};
inline constexpr Refusal kLosesLanes = {"its rows could no longer share a vector", ""};
inline constexpr Refusal kSlower = {"the two kernels use vectors better apart", ""};
inline constexpr Refusal kRisky = {
    "one kernel could be much slower than two if a symbolic size turned out small",
    "give that symbol a typical size"};
inline constexpr Refusal kSharesTooLittle = {"too few loads would be shared", ""};
inline constexpr Refusal kOutOfOrder = {
    "memory would be swept out of order",
    "give the inputs and outputs the layout in which the reduced axis is contiguous"};
inline constexpr Refusal kTooFewRows = {"there would be too few rows to share among threads",
                                        "run more rows at a time"};
inline constexpr Refusal kRowTooLong = {
    "a row would not stay in cache",
    "shorten the rows, or choose the layout in which each is contiguous"};
inline constexpr Refusal kPadding = {
    "padding an inner symbolic axis would change the bits of a sum",
    "fix that size, or reshape the summed axes into one"};
inline constexpr Refusal kColumnsOffChip = {
    "the running totals of the columns would not stay in registers",
    "give the rows a fixed length, of at most 4096"};
inline constexpr Refusal kInputStillNeeded = {
    "the input that it overwrites is still needed while it is computed",
    "remove its entry from \"aliases\""};
inline constexpr Refusal kSwitchedOff = {"fusion is off", ""};

}  // namespace refusals
}  // namespace smelt

#endif  // SMELT_COMPILER_FUSION_REFUSALS_H_
