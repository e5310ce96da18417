#include "compiler/arena.h"

#include <algorithm>
#include <bitset>
#include <map>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "compiler/machine.h"

namespace smelt {
namespace {

// Ancestors are tracked this far back, and so many slots are tried, which keeps planning linear.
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

void PlanArena(Plan& plan, const SizeGuess& guess) {
  const std::vector<std::bitset<kWindow>> ancestors = RecentAncestors(plan);
  const std::vector<std::vector<int>> users = Users(plan);
  std::vector<int> temporaries;
  for (int buffer = 0; buffer < std::ssize(plan.buffers); ++buffer) {
    if (plan.buffers[buffer].kind == Buffer::Kind::kTemporary && !users[buffer].empty())
      temporaries.push_back(buffer);
  }
  // The large ones go first, so that a small one never makes a slot grow.
  std::vector<double> bytes(plan.buffers.size());
  for (int buffer : temporaries) bytes[buffer] = guess(plan.buffers[buffer].bytes);
  std::ranges::stable_sort(temporaries, {}, [&](int buffer) {
    return std::pair(-bytes[buffer], users[buffer].front());
  });

  const auto awaits = [&](int later, int earlier) {
    return earlier < later && later - earlier <= kWindow && ancestors[later][later - earlier - 1];
  };
  const auto comes_before = [&](int first, int second) {
    return std::ranges::all_of(users[second], [&](int later) {
      return std::ranges::all_of(users[first], [&](int earlier) { return awaits(later, earlier); });
    });
  };
  const auto can_come_before = [&](int first, int second) {
    return users[first].back() < users[second].front() &&
           users[first].size() * users[second].size() <= kWindow;
  };
  const auto put_before = [&](int first, int second) {
    for (int later : users[second]) {
      std::vector<int>& dependencies = plan.calls[later].dependencies;
      for (int earlier : users[first]) {
        if (!awaits(later, earlier) && std::ranges::count(dependencies, earlier) == 0)
          dependencies.push_back(earlier);
      }
    }
  };

  // For each slot, its temporaries by their first call.
  std::vector<std::map<int, int>> slots;
  for (int buffer : temporaries) {
    const int start = users[buffer].front();
    // The pairs that it would be part of in a slot, each in the order of their calls.
    const auto neighbours = [&](const std::map<int, int>& tenants) {
      absl::InlinedVector<std::pair<int, int>, 2> pairs;
      const auto next = tenants.lower_bound(start);
      if (next != tenants.end()) pairs.emplace_back(buffer, next->second);
      if (next != tenants.begin()) pairs.emplace_back(std::prev(next)->second, buffer);
      return pairs;
    };
    const auto find_slot = [&](const auto& is_in_order) {
      const auto has_room = [&](const std::map<int, int>& tenants) {
        return std::ranges::all_of(neighbours(tenants), [&](const auto& pair) {
          return is_in_order(pair.first, pair.second);
        });
      };
      return std::find_if(slots.end() - std::min<ptrdiff_t>(std::ssize(slots), kWindow),
                          slots.end(), has_room) -
             slots.begin();
    };
    auto slot = find_slot(comes_before);
    if (slot == std::ssize(slots) && bytes[buffer] >= tuning::kAwaitedSlotBytes)
      slot = find_slot(can_come_before);
    if (slot == std::ssize(slots)) slots.emplace_back();
    for (const auto& [first, second] : neighbours(slots[slot])) put_before(first, second);
    slots[slot][start] = buffer;
    plan.buffers[buffer].index = static_cast<int>(slot);
  }
}

}  // namespace smelt
