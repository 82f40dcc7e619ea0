#pragma once

#include <memory>
#include <string>

#include "protocol/json/view.hpp"

namespace troupe::protocol {

struct schema_rule;

/// A JSON Schema that values can be checked against, from any thread: 2020-12, or draft 7 if its
/// `$schema` says so. `format` allows everything.
class schema {
 public:
  /// Throws `std::invalid_argument` with what is wrong, such as a `$ref` to another document.
  explicit schema(json_view text);

  /// What is wrong with `value`, a line for each of the first few faults; empty if it fits.
  std::string faults(json_view value) const;

 private:
  std::shared_ptr<const schema_rule> root_;
};

}  // namespace troupe::protocol
