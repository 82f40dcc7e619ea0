#pragma once

#include <memory>
#include <string>

#include "protocol/json/view.hpp"

namespace troupe::serving {

/// A JSON Schema that values can be checked against, from any thread. Knows draft 7, and of 2020-12
/// `$defs`, `prefixItems`, `dependentRequired` and `dependentSchemas`. Other keywords, `format`
/// among them, allow everything.
class schema {
 public:
  /// Throws an exception that names what is wrong with it, such as a `$ref` to another document.
  explicit schema(protocol::json_view text);

  /// What is wrong with `value`, a line for each of the first few faults; empty if it fits.
  std::string faults(protocol::json_view value) const;

 private:
  struct compiled;
  std::shared_ptr<const compiled> compiled_;
};

}  // namespace troupe::serving
