#include "frontends/data/csv.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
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

bool IsBool(const std::string& cell) {
  return absl::EqualsIgnoreCase(cell, "true") || absl::EqualsIgnoreCase(cell, "false");
}

bool IsMissing(const std::string& cell) { return cell.empty() || cell == "NA"; }

bool IsValue(const std::string& cell) { return IsNumber(cell) || IsBool(cell) || IsMissing(cell); }

// pandas names columns 0, 1, 2 and so on unless it is told otherwise, and its index has no name.
bool CountsUp(const std::vector<std::string>& cells) {
  const size_t first = cells.front().empty() ? 1 : 0;
  bool counts_up = cells.size() > 1;
  for (size_t i = first; i < cells.size(); ++i)
    counts_up = counts_up && cells[i] == absl::StrCat(i - first);
  return counts_up;
}

Json AsJson(const std::string& cell, int line, DType dtype) {
  if (IsBool(cell)) return {Json::Kind::kBool, line, absl::AsciiStrToLower(cell)};
  if (IsFloat(dtype) && IsMissing(cell)) return {Json::Kind::kString, line, "nan"};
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
  const std::string text = absl::StrReplaceAll(absl::StripTrailingAsciiWhitespace(file.bytes),
                                               {{"\r\n", "\n"}, {"\r", "\n"}});
  io::LineReader reader(file.name, text.data(), text.data() + text.size());
  try {
    while (char* line = reader.next_line()) {
      // In a single column, that is how a spreadsheet writes a missing value.
      if (absl::StripAsciiWhitespace(line).empty() && table.width_ != 1) continue;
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
    if (width_ == 1 && cells.front().find_first_of(";\t") != std::string::npos)
      return UserError(Printable(source_), ":", line, ": values must be separated by commas");
    if (CountsUp(cells) && !cells.front().empty())
      doubts_.insert(
          "its first line counts up from 0, so it is read as pandas' header; if it is data, put a "
          "header above it");
    if (CountsUp(cells) || !std::ranges::all_of(cells, IsValue)) {
      // As numpy.savetxt writes a header.
      if (absl::StartsWith(cells.front(), "# ")) cells.front().erase(0, 2);
      names_ = std::move(cells);
      return absl::OkStatus();
    }
    doubts_.insert("its first line holds no name, so it is read as data");
  }
  if (width_ > 1 && std::ranges::all_of(cells, &std::string::empty))
    doubts_.insert("a line of only commas is read as a row of missing values");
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
      const Json cell = AsJson(cells_[(row * width_) + column], lines_[row], dtype);
      SMELT_ASSIGN_OR_RETURN(const Scalar element, place.ReadElement(cell, dtype));
      if (cell.is(Json::Kind::kNumber) && IsFloat(dtype) &&
          std::isinf(ToDouble(Cast(element, dtype))))
        return UserError(Printable(source_), ":", lines_[row], ": ", Name(dtype), " cannot hold ",
                         cell.text);
      StoreScalar(element, dtype,
                  tensor.data + (((row * count) + column - first) * ByteSize(dtype)));
    }
  }
  return tensor;
}

}  // namespace smelt
