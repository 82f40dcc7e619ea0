#pragma once

#include <string>
#include <vector>

#include <troupe/result.hpp>

#include "apps/troupe/schema/schema.hpp"

namespace troupe::cli {

/// The `requestedSchema` of an elicitation, as questions whose answers are typed on one line.
class elicitation_form {
 public:
  explicit elicitation_form(json_text schema) : schema_(std::move(schema)) {}

  const std::vector<schema_property>& fields() const { return schema_.properties(); }

  /// Whole lines to show before the prompt: what the field is, and its choices. Escaped.
  std::string introduction(const schema_property& field) const;

  /// Such as `age [30]:`, with the default in brackets. Escaped.
  static std::string prompt(const schema_property& field);

  /// The value as JSON. An empty line gives the default, or nothing for an optional field. A choice
  /// is typed as its value or its number, and several are separated by commas. Checks types and
  /// bounds; `format` is left to the server.
  result<std::string> read(const schema_property& field, const std::string& line) const;

 private:
  input_schema schema_;
};

}  // namespace troupe::cli
