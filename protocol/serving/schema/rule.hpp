#pragma once

// A schema once it has been read: what `read.cpp` makes and `check.cpp` applies.

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "protocol/serving/schema/pattern.hpp"

namespace troupe::protocol {

/// The value of a keyword such as `minimum`.
struct number_bound {
  double value = 0;
  /// As the schema spells it.
  std::string text;
};

/// The values of a pair of keywords such as `minItems` and `maxItems`.
struct count_bounds {
  std::size_t least = 0;
  std::size_t most = SIZE_MAX;
};

/// One schema or subschema. A keyword that it lacks is empty or null.
struct schema_rule {
  using rule_ptr = const schema_rule*;

  bool allows_nothing = false;
  std::vector<std::string> types;
  /// One set each for `enum` and `const`, of `canonical_text`.
  std::vector<std::set<std::string>> choices;

  std::optional<number_bound> minimum, maximum, exclusive_minimum, exclusive_maximum, multiple_of;

  count_bounds length;
  std::optional<schema_pattern> pattern;

  count_bounds item_count;
  bool unique_items = false;
  std::vector<rule_ptr> prefix_items;
  rule_ptr items = nullptr, contains = nullptr, unevaluated_items = nullptr;
  count_bounds contains_count{1};

  count_bounds property_count;
  std::vector<std::string> required;
  std::map<std::string, std::vector<std::string>> dependent_required;
  std::map<std::string, rule_ptr> properties;
  std::vector<std::pair<schema_pattern, rule_ptr>> pattern_properties;
  rule_ptr additional_properties = nullptr, property_names = nullptr,
           unevaluated_properties = nullptr;

  /// These apply to the same value as the rule itself.
  std::vector<rule_ptr> references, all_of, any_of, one_of;
  std::map<std::string, rule_ptr> dependent_schemas;
  rule_ptr negated = nullptr, condition = nullptr, then = nullptr, otherwise = nullptr;
};

}  // namespace troupe::protocol
