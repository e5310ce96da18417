#ifndef SMELT_FRONTENDS_API_COMPILE_CACHE_H_
#define SMELT_FRONTENDS_API_COMPILE_CACHE_H_

#include <cstdint>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "compiler/compile.h"
#include "runtime/api/handles.h"

namespace smelt::api {

struct CacheOptions {
  // Empty for no cache.
  std::string folder;
  int64_t most_bytes = int64_t{4} << 30;
};

// The place in a cache for one graph, compiled with one set of options by this very build of smelt.
class CacheEntry {
 public:
  // Fails if the cache cannot be made, or if another user could put code into it.
  static absl::StatusOr<CacheEntry> For(const CacheOptions& cache, const Graph& graph,
                                        const CompileOptions& options);

  // Null if it is absent or damaged.
  std::unique_ptr<smelt_program> Load() const;
  // A failure, such as a full disk, only leaves the entry absent.
  void Store(const smelt_program& program) const;

 private:
  CacheOptions cache_;
  std::string key_;
  std::string path_;
  std::string source_;
};

}  // namespace smelt::api

#endif  // SMELT_FRONTENDS_API_COMPILE_CACHE_H_
