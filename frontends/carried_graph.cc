#include "frontends/carried_graph.h"

#include <sstream>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "frontends/json/graph_reader.h"
#include "frontends/json/graph_writer.h"
#include "ir/types/status.h"
#include "ir/types/text.h"
#include "runtime/compiled_file/plan_sections.h"

namespace smelt {
namespace {

// A constant's "file" is the number of a section, and then a word for each step that packed it.
// A step is its width, its quad stride, and a size and a stride for each axis, between commas.
std::string PlaceText(size_t section, const std::vector<Panels>& steps) {
  std::string text = absl::StrCat(section);
  for (const Panels& step : steps) {
    absl::StrAppend(&text, " ", step.width, ",", step.quad_stride);
    for (size_t axis = 0; axis < step.shape.size(); ++axis)
      absl::StrAppend(&text, ",", step.shape[axis], ",", step.strides[axis]);
  }
  return text;
}

std::optional<Panels> ParseStep(absl::string_view word) {
  std::vector<int64_t> numbers;
  for (const absl::string_view number : absl::StrSplit(word, ',')) {
    if (!absl::SimpleAtoi(number, &numbers.emplace_back())) return std::nullopt;
  }
  if (numbers.size() % 2 != 0) return std::nullopt;
  Panels step = {.width = numbers[0], .quad_stride = numbers[1]};
  for (size_t i = 2; i < numbers.size(); i += 2) {
    step.shape.push_back(numbers[i]);
    step.strides.push_back(numbers[i + 1]);
  }
  return step;
}

absl::StatusOr<Tensor> ReadPlaced(const Sections& sections, size_t section,
                                  absl::Span<const absl::string_view> steps, DType dtype,
                                  const Extents& shape) {
  if (steps.empty()) return sections.ReadTensor(section, dtype, shape);
  const std::optional<Panels> step = ParseStep(steps.front());
  if (!step || !step->IsWholeOf({dtype, shape}))
    return DamagedFile("a constant is packed in no known way");
  SMELT_ASSIGN_OR_RETURN(const Tensor packed, ReadPlaced(sections, section, steps.subspan(1), dtype,
                                                         step->PackedShape()));
  SMELT_ASSIGN_OR_RETURN(Tensor plain, Tensor::Allocate(dtype, shape));
  Unpack(packed.data, *step, plain);
  return plain;
}

}  // namespace

absl::Status WriteCompiledFile(const PackedGraph& graph, absl::Span<const Plan* const> plans,
                               std::ostream& out) {
  SectionWriter sections;
  std::ostringstream text;
  text.exceptions(std::ios::badbit);  // Otherwise a failed allocation would cut the text short.
  WriteGraph(graph.graph(), text, [&](const Tensor& value) {
    const PackedConstant* const packed = graph.Find(value);
    return packed != nullptr ? PlaceText(sections.AddTensor(packed->elements), packed->steps)
                             : PlaceText(sections.AddTensor(value), {});
  });
  sections.Set(kGraphSection, std::move(text).str());
  WritePlans(plans, sections);
  return sections.Write(out);
}

absl::StatusOr<Graph> ParseCarriedGraph(const InputFile& file, FixedInputs* fixed,
                                        const Limits& limits,
                                        absl::Span<const std::string> outputs) {
  const absl::StatusOr<Sections> sections = Sections::Parse(file);
  if (!sections.ok()) return WithContext(Printable(file.name), sections.status());
  const ConstantStore store = [&](const std::string& place, DType dtype,
                                  const Extents& shape) -> absl::StatusOr<Tensor> {
    const std::vector<absl::string_view> words = absl::StrSplit(place, ' ');
    size_t section = 0;
    if (!absl::SimpleAtoi(words.front(), &section) || words.size() > 1 + kMostPackingSteps)
      return DamagedFile("a constant names no section");
    return ReadPlaced(*sections, section, absl::MakeSpan(words).subspan(1), dtype, shape);
  };
  return ParseGraph((*sections)[kGraphSection], file.name, fixed, &store, limits, outputs);
}

}  // namespace smelt
