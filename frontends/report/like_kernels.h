#ifndef SMELT_FRONTENDS_REPORT_LIKE_KERNELS_H_
#define SMELT_FRONTENDS_REPORT_LIKE_KERNELS_H_

#include <string>
#include <vector>

#include "frontends/report/plan_report.h"

namespace smelt::report {

// The positions of kernels that do the same work, ascending.
using LikeKernels = std::vector<int>;

// In the order of their first kernels.
std::vector<LikeKernels> GroupLikeKernels(const PlanReport& plan);

// Printable, and about `most` bytes at most. It lists a lone kernel's nodes if they fit. Otherwise
// it names the costliest node, with a star where the kernels' names differ, and counts the rest:
// "layer.*/dense/MatMul +2".
std::string NameOf(const LikeKernels& kernels, const PlanReport& plan, size_t most);

// That name, with every node of the first kernel and its schedule as details.
Cell NodesCell(const LikeKernels& kernels, const PlanReport& plan, size_t most);

// A row for each group.
Table PlanTable(const PlanReport& plan);

// Why values go through memory, with one line for all that pass between like kernels.
std::vector<std::string> StoredLines(const PlanReport& plan);

}  // namespace smelt::report

#endif  // SMELT_FRONTENDS_REPORT_LIKE_KERNELS_H_
