#include <csignal>
#include <sstream>

#include "absl/strings/str_replace.h"
#include "frontends/data/npz.h"
#include "frontends/json/tensor_writer.h"
#include "frontends/npy/npy.h"
#include "ir/types/status.h"
#include "runtime/files/output_files.h"
#include "tests/frontends/test_files.h"

namespace smelt {
namespace {

using Names = std::set<std::string>;

// The type and the elements, or the error.
std::string Show(const absl::StatusOr<Tensor>& tensor) {
  if (!tensor.ok()) return std::string(tensor.status().message());
  std::ostringstream text;
  text << ToString(tensor->type()) << ' ';
  WriteTensorValue(*tensor, text);
  return text.str();
}

std::string ShowBytes(const std::string& bytes) { return Show(ParseNpy({"a.npy", bytes})); }

TEST(Npy, ReadsWhatNumPyWrites) {
  const std::string floats = "[2,3] [[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]";
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"f32", "f32" + floats},
      {"version_2", "f32" + floats},
      {"version_3", "f32" + floats},
      {"f16", "f16" + floats},
      {"bf16", "bf16" + floats},
      {"big_endian_fortran", "f64" + floats},
      {"u8", "u8[2,3] [[1, 2, 3], [4, 5, 6]]"},
      {"fortran", "i16[2,3] [[1, 2, 3], [4, 5, 6]]"},
      {"big_endian_complex", R"(c64[2] [{"re": 1.0, "im": 2.0}, {"re": 3.0, "im": -4.0}])"},
      {"scalar", "u64[] 18446744073709551615"},
      {"empty", "f32[0,3] []"},
  };
  for (const auto& [name, expected] : cases) {
    EXPECT_EQ(Show(ReadNpy(DataPath(name + ".npy"))), expected) << name;
  }
}

TEST(Npy, GivesBoolsAsZeroOrOne) {
  const Tensor bools = ReadNpy(DataPath("odd_bools.npy")).value();
  EXPECT_EQ(std::string(reinterpret_cast<char*>(bools.data), 4), std::string("\0\1\1\1", 4));
}

TEST(Npy, MapsAFileRatherThanReadingIt) {
  const ScratchFolder folder;
  const std::string small = ReadBytes(DataPath("u8.npy"));
  const std::string path = folder.Write(
      "huge.npy", absl::StrReplaceAll(small, {{"(2, 3), }          ", "(68719476736,), }  "}}));
  std::filesystem::resize_file(path, 128 + (int64_t{1} << 36));  // A hole, which takes no disk.
  const Tensor tensor = ReadNpy(path).value();
  EXPECT_EQ(ToDouble(tensor.Get(5)), 6);
  EXPECT_EQ(ToDouble(tensor.Get((int64_t{1} << 36) - 1)), 0);
}

TEST(Npy, WritesTheBytesThatNumPyDoes) {
  for (const std::string name : {"f32", "u8", "f16", "bf16", "fortran", "scalar", "empty"}) {
    std::ostringstream written;
    ASSERT_TRUE(WriteNpy(ReadNpy(DataPath(name + ".npy")).value(), written).ok());
    EXPECT_EQ(written.str(), ReadBytes(DataPath(name + ".npy"))) << name;
  }
}

TEST(Npy, RoundTripsEveryDTypeFromAView) {
  for (const DTypeInfo& info : kDTypes) {
    const Tensor tensor = Tensor::Filled(info.dtype, {3}, int64_t{1});
    std::ostringstream written;
    ASSERT_TRUE(WriteNpy(tensor, written).ok());
    EXPECT_EQ(ShowBytes(written.str()), Show(tensor));
  }
}

TEST(Npy, NamesTheFileAndTheCause) {
  const std::string good = ReadBytes(DataPath("f32.npy"));
  const auto edit = [&good](const char* from, const char* to) {
    return absl::StrReplaceAll(good, {{from, to}});
  };
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "empty"},
      {"1,2,3\n4,5,6\n", "not an .npy file"},
      {ReadBytes(DataPath("stored.npz")), ".npz"},
      {ReadBytes(DataPath("objects.npy")), "object array"},
      {ReadBytes(DataPath("structured.npy")), "structured array"},
      {ReadBytes(DataPath("strings.npy")), "strings"},
      {edit("NUMPY\1", "NUMPY\4"), "version 4"},
      {edit("<f4", "<f3"), "unsupported dtype"},
      {edit("(2, 3)", "(2,-3)"), "expected a size"},
      {edit("False", "maybe"), "True or False"},
      {edit("'shape': (2, 3),", "                "), "needs descr, fortran_order and shape"},
      {edit("3), }                  ", "4611686018427387904), }"), "too large"},
  };
  for (const auto& [bytes, cause] : cases) {
    EXPECT_TRUE(Mentions(ShowBytes(bytes), {"a.npy", cause}));
  }
  for (size_t size = 1; size < good.size(); ++size) {
    EXPECT_TRUE(Mentions(ShowBytes(good.substr(0, size)), {"a.npy", "truncated"})) << size;
  }
  EXPECT_TRUE(Mentions(Show(ReadNpy(DataPath("absent.npy"))), {"absent.npy", "No such file"}));
  EXPECT_TRUE(Mentions(Show(ReadNpy(DataPath(""))), {"directory"}));
}

TEST(Npz, ReadsStoredAndCompressedArchives) {
  for (const char* name : {"stored.npz", "compressed.npz"}) {
    const auto entries = ParseNpz(InputFile::Open(DataPath(name)).value()).value();
    ASSERT_EQ(entries.size(), 2);
    EXPECT_EQ(entries[0].name + entries[1].name, "xw");
    EXPECT_EQ(Show(entries[0].tensor), Show(ReadNpy(DataPath("f32.npy"))));
    EXPECT_EQ(Show(entries[1].tensor), "i16[2,3] [[1, 2, 3], [4, 5, 6]]");
  }
}

TEST(Npz, RefusesDamage) {
  std::string bytes = ReadBytes(DataPath("stored.npz"));
  const std::string half = bytes.substr(0, bytes.size() / 2);
  EXPECT_TRUE(Mentions(ParseNpz({"a.npz", half}).status().ToString(), {"a.npz", "truncated"}));
  bytes[bytes.find("NUMPY") + 130] ^= 1;
  EXPECT_TRUE(Mentions(ParseNpz({"a.npz", bytes}).status().ToString(), {"a.npz: x.npy", "CRC"}));
}

absl::Status WriteNew(std::ostream& out) {
  out << "new";
  return absl::OkStatus();
}

TEST(OutputFiles, ChangeNothingUnlessCommitted) {
  const ScratchFolder folder;
  const std::string old = folder.Write("old", "old");
  {
    OutputFiles files;
    ASSERT_TRUE(files.Add(old, WriteNew).ok());
    EXPECT_FALSE(files.Add(folder.Path("b"), [](std::ostream&) { return UserError("no"); }).ok());
  }
  EXPECT_EQ(folder.List(), Names{"old"});
  EXPECT_EQ(ReadBytes(old), "old");
}

TEST(OutputFiles, AKillInMidWriteLeavesTheOldFileWhole) {
  const ScratchFolder folder;
  const std::string path = folder.Write("a", "old");
  const auto write_half = [](std::ostream& out) {
    out << "new" << std::flush;
    raise(SIGKILL);
    return absl::OkStatus();
  };
  EXPECT_EXIT(OutputFiles().Add(path, write_half).IgnoreError(), testing::KilledBySignal(SIGKILL),
              "");
  EXPECT_EQ(ReadBytes(path), "old");
}

TEST(OutputFiles, KeepLinksPermissionsAndMappings) {
  namespace fs = std::filesystem;
  const ScratchFolder folder;
  const std::string target = folder.Write("target", "old");
  fs::permissions(target, fs::perms::owner_all);
  fs::create_symlink(target, folder.Path("link"));
  const InputFile mapped = InputFile::Open(target).value();

  OutputFiles files;
  ASSERT_TRUE(files.Add(folder.Path("link"), WriteNew).ok());
  ASSERT_TRUE(files.Commit().ok());
  EXPECT_EQ(ReadBytes(target), "new");
  EXPECT_EQ(mapped.bytes, "old");
  EXPECT_EQ(fs::status(target).permissions(), fs::perms::owner_all);
  EXPECT_EQ(folder.List(), (Names{"link", "target"}));
}

TEST(OutputFiles, EncodeNames) {
  EXPECT_EQ(EncodeFileName("../a b%\n\x7F\u009Bé"), "..%2Fa b%25%0A%7F%C2%9Bé");
}

}  // namespace
}  // namespace smelt
