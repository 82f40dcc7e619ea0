#pragma once

#include <troupe/troupe.hpp>

/// What the conformance runner expects a server to offer.
namespace fixtures {

/// Tools, resources and prompts that need nothing from the client.
void add_offers(troupe::local_server& server);

/// Those that ask it for input.
void add_inputs(troupe::local_server& server);

inline troupe::tool_spec tool(const std::string& name, const std::string& description) {
  return {.name = name, .description = description};
}

}  // namespace fixtures
