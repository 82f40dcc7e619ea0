#pragma once

// What model providers refuse in a tool's schema. Each rule finds a flaw and repairs it, so
// `doctor` reports exactly what the adapters and the gateway change.
//
// A repair never changes how a value is written: a number does not become a string. What it has to
// take out of the schema goes into the description, where the model still reads it.

#include <map>
#include <string>
#include <string_view>

#include <troupe/result.hpp>

#include "protocol/json/view.hpp"

namespace troupe::protocol {

/// Any of the bits in `provider`.
using provider_set = unsigned;

namespace provider {
constexpr provider_set anthropic = 1;
constexpr provider_set openai = 2;
constexpr provider_set gemini = 4;
constexpr provider_set all = anthropic | openai | gemini;
}  // namespace provider

/// For `anthropic`, `openai`, `gemini` or `all`; none for any other word.
provider_set providers_named(std::string_view name);

struct repaired_schema {
  /// Has `"type": "object"` and `properties`. With those and no flaws, it is the text as it came.
  json_text schema;
  /// Each kind of flaw, with the first argument that has it.
  std::map<std::string, std::string> flaws;
  /// The own name of each argument that has an alias, by that alias.
  std::map<std::string, std::string> own_names;
};

/// A schema of more than 128 KiB is not examined, and comes back as it is.
repaired_schema repair_schema(const json_text& schema, provider_set providers);

/// Whether a key of `arguments` could be an alias.
bool may_have_aliases(json_view arguments);

/// Gives back their own names to the arguments that `repair_schema` renamed. Fails with `usage` if
/// one is there under both names.
result<json_text> restore_arguments(const json_text& schema, const json_text& arguments);

}  // namespace troupe::protocol
