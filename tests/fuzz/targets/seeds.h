#ifndef SMELT_TESTS_FUZZ_TARGETS_SEEDS_H_
#define SMELT_TESTS_FUZZ_TARGETS_SEEDS_H_

#include <string>
#include <vector>

namespace smelt {

std::vector<std::string> JsonSeeds();
std::vector<std::string> NpySeeds();
std::vector<std::string> NpzSeeds();
std::vector<std::string> OnnxSeeds();
std::vector<std::string> CompiledFileSeeds();

}  // namespace smelt

#endif  // SMELT_TESTS_FUZZ_TARGETS_SEEDS_H_
