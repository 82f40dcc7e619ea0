#include "apps/troupe/output/tools.hpp"

#include <algorithm>

#include "apps/troupe/schema/schema.hpp"
#include "protocol/json/writer.hpp"
#include "protocol/text/text.hpp"

namespace troupe::cli {
namespace {

using protocol::escape_line;

/// The first paragraph, on one line.
std::string first_paragraph(std::string_view description) {
  description = protocol::trim(description);
  std::string out;
  for (const char c : description.substr(0, description.find("\n\n"))) {
    if (c != ' ' && c != '\n' && c != '\r' && c != '\t')
      out += c;
    else if (!out.ends_with(' '))
      out += ' ';
  }
  return escape_line(out);
}

/// Ends the object with the members of `definition`, except those that it has already.
std::string with_members(protocol::object_writer& object, const json_text& definition,
                         std::initializer_list<std::string_view> written) {
  for (const auto& [key, value] : protocol::json_view{definition}.members())
    if (const auto name = key.string().value_or(""); std::ranges::count(written, name) == 0)
      object.raw(name, value.text());
  return object.str();
}

}  // namespace

result<tool> find_tool(const std::vector<tool>& offered, const std::string& server,
                       const std::string& name) {
  std::vector<std::string> names;
  for (const auto& each : offered) {
    if (each.own_name == name) return each;
    names.push_back(each.own_name);
  }
  return error{.code = errc::unknown_tool,
               .message = "server " + in_quotes(server) + " has no tool " + in_quotes(name) +
                          protocol::suggestion(name, names)};
}

std::vector<std::string> complete_tool(const completion_context& context) {
  std::vector<std::string> names;
  for (const auto& each : context.tools)
    if (each.server == context.operands[0]) names.push_back(each.own_name);
  return names;
}

std::string signature(const tool& target, const style& theme) {
  const input_schema schema{target.input_schema};
  std::vector<std::string> parts;
  for (const auto& each : schema.properties())
    parts.push_back(escape_line(each.name) + (each.required ? "" : "?") +
                    theme.dim(": " + escape_line(schema.type_name(each.schema))));
  return theme.cyan(escape_line(target.own_name)) + '(' + join(parts, ", ") + ')';
}

std::string listing_text(std::vector<listed_item> items, const style& theme, bool keep_order) {
  constexpr std::string_view margin = "      ";
  const auto room = theme.columns - std::min(theme.columns, margin.size());
  if (!keep_order) std::ranges::stable_sort(items, {}, &listed_item::server);
  std::string out;
  const listed_item* previous = nullptr;
  for (const auto& each : items) {
    if (previous == nullptr || previous->server != each.server)
      out += (previous == nullptr ? "" : "\n") + theme.bold(escape_line(each.server)) + '\n';
    previous = &each;
    out += indent(each.heading, "  ");
    out += indent(fit(first_paragraph(each.description), room), margin);
  }
  return out;
}

std::string tools_text(const std::vector<tool>& tools, const style& theme, bool keep_order) {
  std::vector<listed_item> items;
  items.reserve(tools.size());
  for (const auto& each : tools)
    items.push_back({each.server, signature(each, theme), each.description});
  return listing_text(std::move(items), theme, keep_order);
}

std::string definition_json(std::string_view server, const json_text& definition) {
  return with_members(protocol::object_writer{}.string("server", server), definition, {"server"});
}

std::string tools_json(const std::vector<tool>& tools) {
  const auto item = [](const tool& each) {
    protocol::object_writer head;
    head.string("name", each.name)
        .string("server", each.server)
        .string("tool", each.own_name)
        .string("description", each.description)
        .raw("inputSchema", each.input_schema.text());
    return with_members(head, each.definition,
                        {"name", "server", "tool", "description", "inputSchema"});
  };
  return protocol::object_writer{}.raw("tools", protocol::array_of(tools, item)).str();
}

}  // namespace troupe::cli
