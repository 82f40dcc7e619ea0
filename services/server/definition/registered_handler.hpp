#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <troupe/local_server.hpp>

#include "protocol/serving/schema/schema.hpp"
#include "protocol/serving/uri_template.hpp"

namespace troupe::serving {

/// What MCP calls a server's primitives.
enum class primitive_kind : std::uint8_t { tool, prompt, resource, resource_template };

/// The handler of a tool, prompt, resource or template, with its checked definition. Immutable.
struct registered_handler {
  primitive_kind kind;
  /// The name, URI or template.
  std::string key;
  handler run;
  /// The JSON text of its entry in a list.
  std::string definition;

  std::optional<protocol::schema> input, output;
  std::vector<prompt_argument> arguments;
  std::string mime_type;
  std::optional<protocol::uri_template> pattern;
  completer complete;
};

/// Each throws `std::invalid_argument` if the definition is wrong.
registered_handler make_handler(const tool_spec& spec, handler run);
registered_handler make_handler(const prompt_spec& spec, handler run);
registered_handler make_handler(const resource_spec& spec, handler run);
registered_handler make_handler(const resource_template_spec& spec, handler run);

}  // namespace troupe::serving
