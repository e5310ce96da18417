// Abseil's own tables are left corrupt when an allocation fails, and a host must survive that.

#ifndef SMELT_IR_TYPES_HASH_TABLES_H_
#define SMELT_IR_TYPES_HASH_TABLES_H_

#include <unordered_map>
#include <unordered_set>

#include "absl/hash/hash.h"

namespace smelt {

template <typename Key, typename Value>
using HashMap = std::unordered_map<Key, Value, absl::Hash<Key>>;

template <typename Key>
using HashSet = std::unordered_set<Key, absl::Hash<Key>>;

}  // namespace smelt

#endif  // SMELT_IR_TYPES_HASH_TABLES_H_
