#include "frontends/data/csv.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "frontends/json/place.h"
#include "ir/types/text.h"
#include "libfccp/csv.h"

namespace smelt {
namespace {

std::vector<std::string> CellsOf(char* line) {
  using Quoting = io::double_quote_escape<',', '"'>;
  std::vector<std::string> cells;
  while (line != nullptr) {
    char* begin = nullptr;
    char* end = nullptr;
    io::detail::chop_next_column<Quoting>(line, begin, end);
    io::trim_chars<' ', '\t'>::trim(begin, end);
    Quoting::unescape(begin, end);
    cells.emplace_back(begin, end);
  }
  return cells;
}

bool IsNumber(const std::string& cell) {
  double value = 0;
  return absl::SimpleAtod(cell, &value);
}

// pandas names columns 0, 1, 2 and so on unless it is told otherwise.
bool IsHeader(const std::vector<std::string>& cells) {
  bool counts_up = cells.size() > 1;
  for (size_t i = 0; i < cells.size(); ++i) counts_up = counts_up && cells[i] == absl::StrCat(i);
  return counts_up || !std::ranges::all_of(cells, IsNumber);
}

Json AsJson(const std::string& cell, int line, DType dtype) {
  const std::string lower = absl::AsciiStrToLower(cell);
  if (lower == "true" || lower == "false") return {Json::Kind::kBool, line, lower};
  if (IsFloat(dtype) && (cell.empty() || cell == "NA")) return {Json::Kind::kString, line, "nan"};
  const bool has_digit = std::ranges::any_of(cell, absl::ascii_isdigit);
  if (!has_digit || !IsNumber(cell)) return {Json::Kind::kString, line, cell};
  return {Json::Kind::kNumber, line, cell.substr(cell[0] == '+' ? 1 : 0)};
}

}  // namespace

bool HasCsvName(absl::string_view path) { return absl::EndsWithIgnoreCase(path, ".csv"); }

absl::StatusOr<Csv> Csv::Read(const InputFile& file) {
  if (absl::StrContains(file.bytes, '\0'))
    return UserError(Printable(file.name), ": it is not text in UTF-8");
  Csv table;
  table.source_ = file.name;
  io::LineReader reader(file.name, file.bytes.data(), file.bytes.data() + file.bytes.size());
  try {
    while (char* line = reader.next_line()) {
      if (absl::StripAsciiWhitespace(line).empty()) continue;
      SMELT_RETURN_IF_ERROR(table.AddLine(static_cast<int>(reader.get_file_line()), CellsOf(line)));
    }
  } catch (const io::error::escaped_string_not_closed&) {
    return UserError(Printable(file.name), ":", reader.get_file_line(),
                     ": a quote does not close on its line");
  } catch (const io::error::line_length_limit_exceeded&) {
    return UserError(Printable(file.name), ":", reader.get_file_line(), ": the line is too long");
  }
  if (table.width_ == 0) return UserError(Printable(file.name), ": the file is empty");
  return table;
}

absl::Status Csv::AddLine(int line, std::vector<std::string> cells) {
  if (width_ == 0) {
    width_ = cells.size();
    if (IsHeader(cells)) {
      names_ = std::move(cells);
      return absl::OkStatus();
    }
  }
  if (cells.size() != width_)
    return UserError(Printable(source_), ":", line, ": expected ", width_,
                     " values between commas, found ", cells.size());
  std::ranges::move(cells, std::back_inserter(cells_));
  lines_.push_back(line);
  return absl::OkStatus();
}

absl::StatusOr<Tensor> Csv::Column(size_t column, const TensorType& declared) const {
  return Columns(column, 1, declared);
}

absl::StatusOr<Tensor> Csv::Matrix(const TensorType& declared) const {
  const size_t first = names_.size() > 1 && names_[0].empty() ? 1 : 0;
  return Columns(first, width_ - first, declared);
}

absl::StatusOr<Tensor> Csv::Columns(size_t first, size_t count, const TensorType& declared) const {
  Extents shape = {std::ssize(lines_)};
  if (count != 1 || declared.rank() != 1) shape.push_back(static_cast<int64_t>(count));
  const DType dtype = declared.dtype;
  SMELT_ASSIGN_OR_RETURN(Tensor tensor, Tensor::Allocate(dtype, shape));
  for (size_t column = first; column < first + count; ++column) {
    const Place place(
        source_, "column " + (has_header() ? Quoted(names_[column]) : absl::StrCat(column + 1)));
    for (size_t row = 0; row < lines_.size(); ++row) {
      SMELT_ASSIGN_OR_RETURN(
          const Scalar element,
          place.ReadElement(AsJson(cells_[(row * width_) + column], lines_[row], dtype), dtype));
      StoreScalar(element, dtype,
                  tensor.data + (((row * count) + column - first) * ByteSize(dtype)));
    }
  }
  return tensor;
}

}  // namespace smelt
