#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <troupe/json_text.hpp>

namespace troupe {

/// The lists that a server keeps.
enum class list_kind : std::uint8_t { tools, resources, resource_templates, prompts };

/// A resource, or a template for some.
struct resource {
  std::string server;
  /// For a template, its `uriTemplate`.
  std::string uri;
  std::string name;
  std::string description;
  std::string mime_type;
  /// The whole definition as the server sent it.
  json_text definition;
};

/// By server, and then in that server's order.
struct resource_list {
  std::vector<resource> resources;
  std::vector<resource> templates;
};

/// A value that a prompt takes, always as text.
struct prompt_argument {
  std::string name;
  std::string description;
  bool required = false;
};

/// A prompt that a server offers; see `host::get_prompt`.
struct prompt {
  std::string server;
  std::string name;
  std::string description;
  std::vector<prompt_argument> arguments;
  /// The whole definition as the server sent it.
  json_text definition;
};

/// Asks for the values that an argument of a prompt, or a variable of a template, could take.
struct completion_request {
  std::string server;
  /// Set one of these two.
  std::string prompt;
  std::string uri_template;
  std::string argument;
  /// What has been typed so far.
  std::string typed;
};

}  // namespace troupe
