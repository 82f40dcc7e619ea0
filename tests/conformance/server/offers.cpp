#include <thread>

#include "tests/conformance/server/fixtures.hpp"

namespace fixtures {
namespace {

using troupe::json;
using troupe::local_server;
using troupe::reply;
using troupe::request;

/// One pixel, and a sound with no samples.
constexpr auto png =
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg"
    "==";
constexpr auto wav = "UklGRiQAAABXQVZFZm10IBAAAAABAAEAQB8AAEAfAAABAAgAZGF0YQAAAAA=";

json text(const std::string& content) {
  return {{"type", "text"}, {"text", content}};
}

json media(const std::string& type, const std::string& data, const std::string& mime_type) {
  return {{"type", type}, {"data", data}, {"mimeType", mime_type}};
}

json embedded(const std::string& uri, const std::string& mime_type, const std::string& content) {
  return {{"type", "resource"},
          {"resource", {{"uri", uri}, {"mimeType", mime_type}, {"text", content}}}};
}

reply from_user(const std::vector<json>& blocks) {
  auto messages = json::array();
  for (const auto& block : blocks) messages.push_back({{"role", "user"}, {"content", block}});
  return reply::raw({{"messages", messages}});
}

/// The runner's scenarios ask for these pauses between notifications.
void pause_briefly() {
  std::this_thread::sleep_for(std::chrono::milliseconds{50});
}

void add_content_tools(local_server& server) {
  const auto add = [&](const std::string& name, const std::vector<json>& blocks) {
    server.add_tool(
        tool(name, "Returns fixed content"),
        [result = reply::raw({{"content", blocks}})](const request&) { return result; });
  };
  const auto image = media("image", png, "image/png");
  add("test_simple_text", {text("This is a simple text response for testing.")});
  add("test_image_content", {image});
  add("test_audio_content", {media("audio", wav, "audio/wav")});
  add("test_embedded_resource", {embedded("test://embedded-resource", "text/plain",
                                          "This is an embedded resource content.")});
  add("test_multiple_content_types", {text("Multiple content types test:"), image,
                                      embedded("test://mixed-content-resource", "application/json",
                                               R"({"test":"data","value":123})")});
  server.add_tool(tool("test_error_handling", "Always fails"), [](const request&) {
    return reply::failure("This tool intentionally returns an error for testing");
  });
  server.add_tool({.name = "json_schema_2020_12_tool",
                   .description = "Has a schema with the keywords of 2020-12",
                   .input_schema = R"({
      "$schema": "https://json-schema.org/draft/2020-12/schema", "type": "object",
      "$defs": {"address": {"$anchor": "addressDef", "type": "object"}},
      "properties": {"address": {"$ref": "#/$defs/address"}, "contactMethod": {"type": "string"},
                     "phone": {"type": "string"}, "email": {"type": "string"}},
      "allOf": [{"anyOf": [{"required": ["phone"]}, {"required": ["email"]}]}],
      "if": {"properties": {"contactMethod": {"const": "phone"}}},
      "then": {"required": ["phone"]}, "else": {"required": ["email"]},
      "additionalProperties": false})"},
                  [](const request&) { return "Done"; });
  server.add_tool(
      {.name = "test_header_argument",
       .description = "Has an argument that is repeated in a header",
       .input_schema =
           R"({"type":"object","properties":{"region":{"type":"string","x-mcp-header":"Region"}}})"},
      [](const request& call) { return call.arguments().value("region", "nowhere"); });
}

void add_notifying_tools(local_server& server) {
  server.add_tool(tool("test_tool_with_progress", "Reports progress"), [](const request& call) {
    for (const double done : {0, 50, 100}) {
      call.report({done, 100});
      pause_briefly();
    }
    return "Done";
  });
  for (const char* name : {"test_tool_with_logging", "test_logging_tool"})
    server.add_tool(tool(name, "Logs three messages"), [](const request& call) {
      for (const char* message :
           {"Tool execution started", "Tool processing data", "Tool execution completed"}) {
        call.log(troupe::severity::info, message);
        pause_briefly();
      }
      return "Done";
    });
}

/// These change what every client sees. The pointer avoids a cycle; `server` outlives its clients.
void add_changing_tools(local_server& server) {
  const auto passing = [](const request&) { return "Here for now"; };
  server.add_tool(tool("test_trigger_tool_change", "Adds or removes a tool"),
                  [shared = &server, passing](const request&) {
                    if (!shared->remove_tool("test_passing_tool"))
                      shared->add_tool(tool("test_passing_tool", "Comes and goes"), passing);
                    return "Changed";
                  });
  server.add_tool(tool("test_trigger_prompt_change", "Adds or removes a prompt"),
                  [shared = &server, passing](const request&) {
                    if (!shared->remove_prompt("test_passing_prompt"))
                      shared->add_prompt(
                          {.name = "test_passing_prompt", .description = "Comes and goes"},
                          passing);
                    return "Changed";
                  });
  server.add_tool(tool("test_trigger_resource_update", "Updates the watched resource"),
                  [shared = &server](const request&) {
                    shared->resource_updated("test://watched-resource");
                    return "Updated";
                  });
}

void add_resources(local_server& server) {
  server.add_resource(
      {"test://static-text", "static-text", "Some text", "text/plain"},
      [](const request&) { return "This is the content of the static text resource."; });
  server.add_resource({"test://watched-resource", "watched", "Can be subscribed to", "text/plain"},
                      [](const request&) { return "Watched"; });
  server.add_resource(
      {"test://static-binary", "static-binary", "An image", "image/png"}, [](const request& read) {
        const json contents{{"uri", read.name()}, {"mimeType", "image/png"}, {"blob", png}};
        return reply::raw({{"contents", json::array({contents})}});
      });
  server.add_resource_template(
      {"test://template/{id}/data", "data", "The data for an id", "application/json"},
      [](const request& read) {
        const auto id = read.arguments().value("id", "");
        return json{{"id", id}, {"templateTest", true}, {"data", "Data for ID: " + id}};
      });
}

std::vector<std::string> complete_word(const troupe::completion_query& query) {
  std::vector<std::string> words{"paris", "park", "party", "river"};
  std::erase_if(words, [&](const std::string& word) { return !word.starts_with(query.typed); });
  return words;
}

void add_prompts(local_server& server) {
  server.add_prompt({.name = "test_simple_prompt", .description = "Takes no arguments"},
                    [](const request&) { return "This is a simple prompt for testing."; });
  server.add_prompt(
      {.name = "test_prompt_with_arguments",
       .description = "Repeats its arguments",
       .arguments = {{"arg1", "First test argument", true}, {"arg2", "Second test argument", true}},
       .complete = complete_word},
      [](const request& get) {
        const auto given = get.arguments();
        return "Prompt with arguments: arg1='" + given.value("arg1", "") + "', arg2='" +
               given.value("arg2", "") + "'";
      });
  server.add_prompt(
      {.name = "test_prompt_with_embedded_resource",
       .description = "Embeds a resource",
       .arguments = {{"resourceUri", "The resource to embed", true}}},
      [](const request& get) {
        return from_user({embedded(get.arguments().value("resourceUri", ""), "text/plain",
                                   "Embedded resource content for testing."),
                          text("Please process the embedded resource above.")});
      });
  server.add_prompt(
      {.name = "test_prompt_with_image", .description = "Has an image"}, [](const request&) {
        return from_user(
            {media("image", png, "image/png"), text("Please analyze the image above.")});
      });
}

}  // namespace

void add_offers(local_server& server) {
  add_content_tools(server);
  add_notifying_tools(server);
  add_changing_tools(server);
  add_resources(server);
  add_prompts(server);
}

}  // namespace fixtures
