#include "runtime/api/load_program.h"

#include <ostream>
#include <utility>

#include "ir/types/status.h"
#include "ir/types/text.h"
#include "runtime/compiled_file/plan_sections.h"

namespace smelt::api {
namespace {

absl::StatusOr<std::shared_ptr<const Program>> ParseProgram(const InputFile& file) {
  SMELT_ASSIGN_OR_RETURN(const Sections sections, Sections::Parse(file));
  SMELT_ASSIGN_OR_RETURN(Plan plan, ReadPlan(sections));
  plan.signature.source = file.name;
  absl::StatusOr<std::shared_ptr<const Program>> program = Program::Load(std::move(plan));
  return absl::IsInternal(program.status()) ? DamagedFile("its plan contradicts itself") : program;
}

}  // namespace

absl::StatusOr<InputFile> OpenCompiledFile(const std::string& path) {
  return InputFile::Open(path, InputFile::Access::kShareOrRead,
                         [](absl::string_view, int64_t) { return absl::OkStatus(); });
}

absl::StatusOr<std::unique_ptr<smelt_program>> LoadProgram(const InputFile& file) {
  absl::StatusOr<std::shared_ptr<const Program>> program = ParseProgram(file);
  if (!program.ok()) return WithContext(Printable(file.name), program.status());
  return std::make_unique<smelt_program>(*std::move(program), [file](std::ostream& out) {
    out << file.bytes;
    return absl::OkStatus();
  });
}

}  // namespace smelt::api
