#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <troupe/local_server.hpp>

#include "protocol/serving/schema/schema.hpp"
#include "protocol/serving/uri_template.hpp"

namespace troupe::serving {

enum class feature_kind : std::uint8_t { tool, prompt, resource, resource_template };

/// A tool, prompt, resource or template, checked and ready to serve. Never changes.
struct feature {
  feature_kind kind;
  /// The name, URI or template.
  std::string key;
  handler run;
  /// As it appears in a list.
  std::string definition;

  std::optional<protocol::schema> input, output;
  std::vector<prompt_argument> arguments;
  std::string mime_type;
  std::optional<protocol::uri_template> pattern;
  completer complete;
};

/// Each throws `std::invalid_argument` if the definition is wrong.
feature make_feature(const tool_spec& spec, handler run);
feature make_feature(const prompt_spec& spec, handler run);
feature make_feature(const resource_spec& spec, handler run);
feature make_feature(const resource_template_spec& spec, handler run);

}  // namespace troupe::serving
