#include "tests/conformance/server/fixtures.hpp"

namespace fixtures {
namespace {

using troupe::input_request;
using troupe::json;
using troupe::json_text;
using troupe::local_server;
using troupe::request;

input_request form(const std::string& key, const std::string& message, const json& properties) {
  const json schema{{"type", "object"}, {"properties", properties}};
  return {key, "elicitation/create",
          json_text::from({{"message", message}, {"requestedSchema", schema}})};
}

input_request one_field(const std::string& key, const std::string& field,
                        const std::string& type = "string") {
  return form(key, "Please give the " + field, {{field, {{"type", type}}}});
}

input_request sampling(const std::string& key, const std::string& prompt) {
  const json message{{"role", "user"}, {"content", {{"type", "text"}, {"text", prompt}}}};
  return {key, "sampling/createMessage",
          json_text::from({{"messages", json::array({message})}, {"maxTokens", 100}})};
}

/// Asks in one round, and gives the answers as text. A refusal throws, which fails the request.
std::string answers(const request& call, const std::vector<input_request>& questions) {
  std::string all;
  for (const auto& answer : call.ask(questions)) all += answer.get().value().text();
  return all;
}

void add_asking_tool(local_server& server, const std::string& name, const std::string& opening,
                     const std::vector<input_request>& questions) {
  server.add_tool(
      tool(name, "Asks the client, and returns the answers"),
      [opening, questions](const request& call) { return opening + answers(call, questions); });
}

void add_legacy_inputs(local_server& server) {
  const auto taking = [](const std::string& name, const std::string& argument) {
    const json schema{{"type", "object"},
                      {"properties", {{argument, {{"type", "string"}}}}},
                      {"required", json::array({argument})}};
    return troupe::tool_spec{name, "Passes its " + argument + " to the client", schema.dump()};
  };
  server.add_tool(taking("test_sampling", "prompt"), [](const request& call) {
    return "LLM response: " + answers(call, {sampling({}, call.arguments().value("prompt", ""))});
  });
  server.add_tool(taking("test_elicitation", "message"), [](const request& call) {
    const auto fields =
        json::parse(R"({"username": {"type": "string"}, "email": {"type": "string"}})");
    return "User response: " +
           answers(call, {form({}, call.arguments().value("message", ""), fields)});
  });
  add_asking_tool(server, "test_elicitation_sep1034_defaults",
                  "Elicitation completed: ", {form({}, "Defaults", json::parse(R"({
    "name": {"type": "string", "default": "John Doe"},
    "age": {"type": "integer", "default": 30},
    "score": {"type": "number", "default": 95.5},
    "status": {"type": "string", "enum": ["active", "inactive", "pending"], "default": "active"},
    "verified": {"type": "boolean", "default": true}})"))});
  add_asking_tool(server, "test_elicitation_sep1330_enums",
                  "Elicitation completed: ", {form({}, "Choices", json::parse(R"({
    "untitledSingle": {"type": "string", "enum": ["option1", "option2", "option3"]},
    "titledSingle": {"type": "string", "oneOf": [
      {"const": "value1", "title": "First Option"}, {"const": "value2", "title": "Second Option"}]},
    "legacyEnum": {"type": "string", "enum": ["opt1", "opt2", "opt3"],
                   "enumNames": ["Option One", "Option Two", "Option Three"]},
    "untitledMulti": {"type": "array",
                      "items": {"type": "string", "enum": ["option1", "option2", "option3"]}},
    "titledMulti": {"type": "array", "items": {"anyOf": [
      {"const": "value1", "title": "First Choice"}, {"const": "value2", "title": "Second Choice"}]}}
  })"))});
}

void add_modern_inputs(local_server& server) {
  const std::string prefix = "test_input_required_result_";
  const auto name = one_field("user_name", "name");
  const auto confirmation = one_field("confirm", "ok", "boolean");
  const auto capital = sampling("capital_question", "What is the capital of France?");
  const input_request roots{"client_roots", "roots/list"};
  add_asking_tool(server, "test_missing_capability", "", {capital});
  add_asking_tool(server, "test_streaming_elicitation", "", {name});
  add_asking_tool(server, prefix + "elicitation", "Hello, ", {name});
  add_asking_tool(server, prefix + "sampling", "", {capital});
  add_asking_tool(server, prefix + "list_roots", "", {roots});
  add_asking_tool(server, prefix + "request_state", "state-ok: ", {confirmation});
  add_asking_tool(server, prefix + "tampered_state", "", {confirmation});
  add_asking_tool(server, prefix + "multiple_inputs", "", {name, capital, roots});
  server.add_tool(tool(prefix + "multi_round", "Asks twice"), [](const request& call) {
    const auto first = answers(call, {one_field("step1", "name")});
    return first + answers(call, {one_field("step2", "color")});
  });
  server.add_tool(tool(prefix + "capabilities", "Asks what the client can answer"),
                  [=](const request& call) {
                    std::string all = "Answers: ";
                    for (const auto& question : call.ask({name, capital}))
                      if (const auto answer = question.get()) all += answer->text();
                    return all;
                  });
  server.add_prompt({.name = prefix + "prompt", .description = "Asks for its context"},
                    [](const request& get) {
                      return "Context: " + answers(get, {one_field("user_context", "context")});
                    });
}

}  // namespace

void add_inputs(local_server& server) {
  add_legacy_inputs(server);
  add_modern_inputs(server);
}

}  // namespace fixtures
