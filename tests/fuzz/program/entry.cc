// What libFuzzer calls. tools/fuzz sets the variables that name the target and the seeds' folder.

#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <iostream>

#include "absl/strings/str_cat.h"
#include "tests/fuzz/targets/targets.h"

namespace {

const smelt::FuzzTarget& Chosen() {
  static const absl::string_view name = absl::NullSafeStringView(std::getenv("SMELT_FUZZ_TARGET"));
  for (const smelt::FuzzTarget& target : smelt::FuzzTargets()) {
    if (target.name == name) return target;
  }
  std::cerr << "SMELT_FUZZ_TARGET must be json, npy, npz, onnx or compiled\n";
  std::exit(2);
}

}  // namespace

extern "C" {

size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t room);

int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  const char* const folder = std::getenv("SMELT_FUZZ_SEEDS");
  if (folder == nullptr) return 0;
  int count = 0;
  for (const std::string& seed : Chosen().seeds())
    std::ofstream(absl::StrCat(folder, "/seed", count++), std::ios::binary) << seed;
  return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const absl::Status status = Chosen().run({reinterpret_cast<const char*>(data), size});
  if (!absl::IsInternal(status)) return 0;
  std::cerr << status << '\n';
  std::abort();
}

size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t room, unsigned seed) {
  if (Chosen().name != "json" || seed % 4 == 0) return LLVMFuzzerMutate(data, size, room);
  return smelt::WithOneWordChanged({data, data + size}, seed)
      .copy(reinterpret_cast<char*>(data), room);
}
}
