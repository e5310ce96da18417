#ifndef SMELT_RUNTIME_STREAM_STREAM_H_
#define SMELT_RUNTIME_STREAM_STREAM_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/types/span.h"
#include "runtime/program.h"

namespace smelt {

// A graph compiled to take its data in chunks. It is immutable. compiler/streaming/split.h gives
// the three programs' inputs and outputs.
struct Stream {
  using Ports = absl::Span<const Port>;

  Ports chunk_inputs() const { return fold->signature().inputs; }
  Ports chunk_outputs() const {
    return Ports(fold->signature().outputs)
        .first(fold->signature().outputs.size() - parts().size());
  }
  Ports parts() const { return merge->signature().outputs; }
  Ports finish_inputs() const {
    return Ports(finish->signature().inputs).subspan(symbols.size() + parts().size());
  }
  Ports finish_outputs() const { return finish->signature().outputs; }

  // `sizes` runs alongside `symbols`.
  SymbolValues ValuesOf(absl::Span<const int64_t> sizes) const {
    SymbolValues values;
    for (size_t i = 0; i < sizes.size(); ++i) values.Set(symbols[i], sizes[i]);
    return values;
  }

  std::shared_ptr<const Program> fold;
  std::shared_ptr<const Program> merge;
  std::shared_ptr<const Program> finish;
  std::string dim;
  // Sorted, with `dim` among them.
  std::vector<std::string> symbols;
  // States go together only if this is equal.
  uint64_t fingerprint = 0;

  // What a state of this stream has in version 1 of the format.
  struct Version1 {
    // For each part, whether it is there.
    std::vector<bool> has_part;
    // It has one of these. None is known if the graph's nodes or sizes may have changed their form.
    std::vector<uint64_t> fingerprints;
  };
  Version1 version_1;
};

}  // namespace smelt

#endif  // SMELT_RUNTIME_STREAM_STREAM_H_
