#include "services/server/definition/registered_handler.hpp"

#include <stdexcept>

#include "protocol/http/mirror.hpp"
#include "protocol/json/writer.hpp"
#include "protocol/serving/results.hpp"

namespace troupe::serving {
namespace {

using protocol::object_writer;

[[noreturn]] void reject(const std::string& key, const std::string& fault) {
  throw std::invalid_argument("cannot serve \"" + key + "\": " + fault);
}

/// Gives empty text for an empty string, so that `object_writer` leaves the member out.
std::string optional_text(const std::string& text) {
  return text.empty() ? "" : protocol::json_string(text);
}

std::string_view optional_flag(std::optional<bool> flag) {
  if (!flag) return {};
  return *flag ? "true" : "false";
}

template <class Spec>
object_writer describe(const Spec& spec, const std::string& key) {
  if (key.empty()) reject(key, "it needs a name or a URI");
  object_writer out;
  out.string("name", spec.name.empty() ? key : spec.name)
      .raw("title", optional_text(spec.title))
      .raw("description", optional_text(spec.description));
  return out;
}

/// A tool's arguments must be an object. Its `x-mcp-header` marks must be valid too, or a client
/// over HTTP would drop the tool.
void check_input_schema(protocol::json_view text) {
  if (!text["type"].is("object")) throw std::invalid_argument(R"(it must have "type":"object")");
  if (const auto mirrored = protocol::mirrored_arguments(text); !mirrored)
    throw std::invalid_argument(mirrored.error().message);
}

protocol::schema add_schema(const std::string& tool, const std::string& field,
                            const std::string& text, object_writer& definition) {
  try {
    const auto parsed = json_text::parse(text).value();
    if (!protocol::json_view{parsed}.is_object())
      throw std::invalid_argument("it must be an object");
    if (field == "inputSchema") check_input_schema(parsed);
    definition.raw(field, parsed.text());
    return protocol::schema{parsed};
  } catch (const std::exception& wrong) {
    reject(tool, field + ": " + wrong.what());
  }
}

}  // namespace

registered_handler make_handler(const tool_spec& spec, handler run) {
  registered_handler made{primitive_kind::tool, spec.name, std::move(run)};
  auto definition = describe(spec, spec.name);
  made.input = add_schema(spec.name, "inputSchema", spec.input_schema, definition);
  if (!spec.output_schema.empty())
    made.output = add_schema(spec.name, "outputSchema", spec.output_schema, definition);
  const auto annotations = object_writer{}
                               .raw("readOnlyHint", optional_flag(spec.read_only))
                               .raw("destructiveHint", optional_flag(spec.destructive))
                               .raw("idempotentHint", optional_flag(spec.idempotent))
                               .raw("openWorldHint", optional_flag(spec.open_world))
                               .str();
  if (annotations != "{}") definition.raw("annotations", annotations);
  made.definition = definition.str();
  return made;
}

registered_handler make_handler(const prompt_spec& spec, handler run) {
  std::string arguments = "[]";
  for (const auto& argument : spec.arguments) {
    if (argument.name.empty()) reject(spec.name, "an argument needs a name");
    protocol::append_element(arguments, object_writer{}
                                            .string("name", argument.name)
                                            .raw("description", optional_text(argument.description))
                                            .raw("required", optional_flag(argument.required))
                                            .str());
  }
  return {.kind = primitive_kind::prompt,
          .key = spec.name,
          .run = std::move(run),
          .definition = describe(spec, spec.name).raw("arguments", arguments).str(),
          .arguments = spec.arguments,
          .complete = spec.complete};
}

registered_handler make_handler(const resource_spec& spec, handler run) {
  return {.kind = primitive_kind::resource,
          .key = spec.uri,
          .run = std::move(run),
          .definition = describe(spec, spec.uri)
                            .string("uri", spec.uri)
                            .raw("mimeType", optional_text(spec.mime_type))
                            .str(),
          .mime_type = spec.mime_type};
}

registered_handler make_handler(const resource_template_spec& spec, handler run) {
  auto pattern = protocol::uri_template::parse(spec.uri_template);
  if (!pattern) reject(spec.uri_template, pattern.error().message);
  return {.kind = primitive_kind::resource_template,
          .key = spec.uri_template,
          .run = std::move(run),
          .definition = describe(spec, spec.uri_template)
                            .string("uriTemplate", spec.uri_template)
                            .raw("mimeType", optional_text(spec.mime_type))
                            .str(),
          .mime_type = spec.mime_type,
          .pattern = std::move(*pattern),
          .complete = spec.complete};
}

}  // namespace troupe::serving
