#include "compiler/jit/digest.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/BLAKE3.h"

namespace smelt {

std::string Digest(absl::string_view bytes) {
  return llvm::toHex(
      llvm::BLAKE3::hash({reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size()}),
      /*LowerCase=*/true);
}

}  // namespace smelt
