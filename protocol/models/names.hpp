#pragma once

// Names that a provider refuses get an alias. It is a function of the name alone, so nothing has to
// be remembered between a list of tools and a call.

#include <string>
#include <string_view>

namespace troupe::protocol {

/// `name` if every provider takes it as a tool's name, and otherwise its alias.
std::string tool_name_for_model(std::string_view name);

/// `name` if Anthropic takes it as an argument's name, and otherwise its alias.
std::string argument_name_for_model(std::string_view name);

/// True of every alias, and of few other names.
bool looks_like_alias(std::string_view name);

}  // namespace troupe::protocol
