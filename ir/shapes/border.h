#ifndef SMELT_IR_SHAPES_BORDER_H_
#define SMELT_IR_SHAPES_BORDER_H_

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>

#include "ir/attributes.h"

namespace smelt {

// What `pad` puts beside the elements a b c, here with two more at the start:
enum class Border : uint8_t {
  kConstant,   // 0 0 a b c
  kEdge,       // a a a b c
  kReflect,    // c b a b c
  kSymmetric,  // b a a b c
  kWrap,       // b c a b c
};

inline constexpr auto kBorderNames =
    std::to_array<absl::string_view>({"constant", "edge", "reflect", "symmetric", "wrap"});

inline Border BorderOf(const Attributes& pad) {
  return static_cast<Border>(std::ranges::find(kBorderNames, pad.Get<std::string>(Attr::kMode)) -
                             kBorderNames.begin());
}

}  // namespace smelt

#endif  // SMELT_IR_SHAPES_BORDER_H_
