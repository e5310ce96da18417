#include "tests/compiler/hunt/program/tally.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"

namespace smelt {
namespace {

bool CanMeet(int a, int b) { return CanMeet(static_cast<Feature>(a), static_cast<Feature>(b)); }

}  // namespace

void Tally::Add(const Trial& trial) {
  for (const Features& features : trial.schedules) {
    for (int a = 0; a < kFeatureCount; ++a) {
      for (int b = 0; b < kFeatureCount; ++b) runs_[a][b] += features[a] && features[b] ? 1 : 0;
    }
  }
  outputs_ += trial.outputs;
  tight_outputs_ += trial.tight_outputs;
}

void Tally::Print(std::ostream& out) const {
  out << "Kernels that ran with each pair of features. A row ends with its feature alone, and a "
         "pair that cannot meet is a dot.\n";
  for (int a = 0; a < kFeatureCount; ++a) {
    out << absl::StrFormat("%2d %-16s", a + 1, Name(static_cast<Feature>(a)));
    for (int b = 0; b <= a; ++b)
      out << absl::StrFormat(" %5s", CanMeet(a, b) ? absl::StrCat(runs_[a][b]) : ".");
    out << '\n';
  }
  out << std::string(19, ' ');
  for (int b = 0; b < kFeatureCount; ++b) out << absl::StrFormat(" %5d", b + 1);
  out << '\n'
      << tight_outputs_ << " of " << outputs_
      << " outputs had tight bounds in the fast reference\n";
}

bool Tally::PrintGaps(Coverage wanted, std::ostream& out) const {
  bool is_whole = true;
  for (int a = 0; a < kFeatureCount; ++a) {
    for (int b = a; b < kFeatureCount; ++b) {
      const bool has_run = runs_[a][b] > 0;
      const bool is_wanted = wanted >= (a == b ? Coverage::kEachFeature : Coverage::kEachPair);
      if (has_run == CanMeet(a, b) || (!has_run && !is_wanted)) continue;
      is_whole = false;
      out << (has_run ? "ran, but is listed as impossible: " : "never ran: ")
          << Name(static_cast<Feature>(a));
      if (b != a) out << " with " << Name(static_cast<Feature>(b));
      out << '\n';
    }
  }
  return is_whole;
}

}  // namespace smelt
