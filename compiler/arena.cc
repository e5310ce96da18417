#include "compiler/arena.h"

#include <algorithm>
#include <bitset>
#include <vector>

namespace smelt {
namespace {

// Ancestors are tracked this far back, which keeps planning linear.
constexpr int kWindow = 256;

// For each call, bit i says that it waits for the call i + 1 places before it.
std::vector<std::bitset<kWindow>> RecentAncestors(const Plan& plan) {
  std::vector<std::bitset<kWindow>> ancestors(plan.calls.size());
  for (int call = 0; call < std::ssize(plan.calls); ++call) {
    for (int dependency : plan.calls[call].dependencies) {
      const int distance = call - dependency;
      if (distance <= kWindow)
        ancestors[call] |= (ancestors[dependency] << distance).set(distance - 1);
    }
  }
  return ancestors;
}

// For each buffer, the calls that use it, ascending.
std::vector<std::vector<int>> Users(const Plan& plan) {
  std::vector<std::vector<int>> users(plan.buffers.size());
  for (int call = 0; call < std::ssize(plan.calls); ++call) {
    for (const Variant& variant : plan.calls[call].variants) {
      for (const Phase& phase : variant.phases) {
        for (int buffer : phase.buffers) {
          if (users[buffer].empty() || users[buffer].back() != call) users[buffer].push_back(call);
        }
      }
    }
  }
  return users;
}

}  // namespace

void PlanArena(Plan& plan) {
  const std::vector<std::bitset<kWindow>> ancestors = RecentAncestors(plan);
  const std::vector<std::vector<int>> users = Users(plan);
  std::vector<int> temporaries;
  for (int buffer = 0; buffer < std::ssize(plan.buffers); ++buffer) {
    if (plan.buffers[buffer].kind == Buffer::Kind::kTemporary && !users[buffer].empty())
      temporaries.push_back(buffer);
  }
  std::ranges::stable_sort(temporaries, {}, [&](int buffer) { return users[buffer].front(); });

  const auto comes_before = [&](int first, int second) {
    return std::ranges::all_of(users[second], [&](int later) {
      return std::ranges::all_of(users[first], [&](int earlier) {
        return earlier < later && later - earlier <= kWindow &&
               ancestors[later][later - earlier - 1];
      });
    });
  };
  // The latest temporary in each slot that is still within reach.
  std::vector<int> tenants;
  int slots = 0;
  for (int buffer : temporaries) {
    std::erase_if(tenants, [&](int tenant) {
      return users[buffer].front() - users[tenant].front() > kWindow;
    });
    const auto is_gone = [&](int tenant) { return comes_before(tenant, buffer); };
    auto vacated = std::ranges::find_if(tenants, [&](int tenant) {
      return plan.buffers[tenant].bytes == plan.buffers[buffer].bytes && is_gone(tenant);
    });
    if (vacated == tenants.end()) vacated = std::ranges::find_if(tenants, is_gone);
    plan.buffers[buffer].index = vacated == tenants.end() ? slots++ : plan.buffers[*vacated].index;
    if (vacated != tenants.end()) tenants.erase(vacated);
    tenants.push_back(buffer);
  }
}

}  // namespace smelt
