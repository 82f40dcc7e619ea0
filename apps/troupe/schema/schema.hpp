#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "protocol/json/view.hpp"

namespace troupe::cli {

/// A named argument of a tool.
struct schema_property {
  std::string name;
  protocol::json_view schema;
  /// False if it has a default, or if only some of the schema's alternatives require it.
  bool required = false;
};

/// One kind of value that a schema allows.
struct schema_alternative {
  /// A JSON Schema type. Empty for a `literal`, and if anything goes.
  std::string type;
  /// The one value allowed, from `enum` or `const`.
  protocol::json_view literal;
  /// An array's `items`.
  protocol::json_view items;

  bool is_any() const { return type.empty() && literal.empty(); }
};

/// Reads as much of a tool's JSON Schema as it takes to type and to describe its arguments. It
/// follows `anyOf`, `oneOf`, `allOf` and local `$ref`s, with bounded effort; what it cannot follow
/// allows anything. Validation is left to the server.
class input_schema {
 public:
  explicit input_schema(json_text text);

  /// In the schema's order.
  const std::vector<schema_property>& properties() const { return properties_; }

  /// Null if there is none of that name.
  const schema_property* find(std::string_view name) const;

  /// `additionalProperties`: a schema, `true`, `false` or empty.
  protocol::json_view others() const { return others_; }

  /// Never empty.
  std::vector<schema_alternative> alternatives(protocol::json_view schema) const;

  /// Such as `string`, `integer[]` or `"asc"|"desc"`.
  std::string type_name(protocol::json_view schema, bool nested = false) const;

 private:
  protocol::json_view resolve(protocol::json_view reference) const;
  void add_properties(protocol::json_view schema, bool binding, int& budget);
  std::vector<schema_alternative> expand(protocol::json_view schema, int& budget) const;

  json_text text_;
  std::vector<schema_property> properties_;
  protocol::json_view others_;
};

/// A literal as it is typed after `key=`: a string without its quotes, anything else as JSON.
std::string spelling(protocol::json_view literal);

}  // namespace troupe::cli
