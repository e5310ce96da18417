#ifndef SMELT_TESTS_FRONTENDS_TEST_FILES_H_
#define SMELT_TESTS_FRONTENDS_TEST_FILES_H_

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>
#include <string>
#include <vector>

#include "gtest/gtest.h"

namespace smelt {

inline std::string SourcePath(const std::string& name) { return SMELT_SOURCE_DIR "/" + name; }

// A file that NumPy wrote; data/make.py says what each holds.
inline std::string DataPath(const std::string& name) {
  return SourcePath("tests/frontends/data/" + name);
}

inline std::string ReadBytes(const std::string& path) {
  const std::ifstream file(path, std::ios::binary);
  EXPECT_TRUE(file.is_open()) << path;
  std::ostringstream bytes;
  bytes << file.rdbuf();
  return bytes.str();
}

// A new folder that lasts as long as the object.
class ScratchFolder {
 public:
  ScratchFolder() { EXPECT_NE(mkdtemp(root_.data()), nullptr); }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() { std::filesystem::remove_all(root_); }

  std::string Path(const std::string& name) const { return root_ + "/" + name; }

  // Returns the path.
  std::string Write(const std::string& name, const std::string& bytes) const {
    std::filesystem::create_directories(std::filesystem::path(Path(name)).parent_path());
    std::ofstream(Path(name), std::ios::binary) << bytes;
    return Path(name);
  }

  std::set<std::string> List(const std::string& folder = "") const {
    std::set<std::string> names;
    for (const auto& entry : std::filesystem::directory_iterator(Path(folder))) {
      names.insert(entry.path().filename());
    }
    return names;
  }

 private:
  std::string root_ = testing::TempDir() + "smelt-XXXXXX";
};

// Whether `text` has each of the parts.
inline testing::AssertionResult Mentions(const std::string& text,
                                         const std::vector<std::string>& parts) {
  for (const std::string& part : parts) {
    if (text.find(part) == std::string::npos) {
      return testing::AssertionFailure() << "<" << text << "> lacks <" << part << ">";
    }
  }
  return testing::AssertionSuccess();
}

}  // namespace smelt

#endif  // SMELT_TESTS_FRONTENDS_TEST_FILES_H_
