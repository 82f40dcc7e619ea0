// Typed content, and the model adapters.

#include <array>
#include <map>
#include <random>

#include "protocol/models/names.hpp"
#include "protocol/models/schema_repair.hpp"
#include "protocol/text/utf8.hpp"
#include "tests/support/model_samples.hpp"
#include "tests/support/test.hpp"

namespace adapters {
namespace {

using namespace troupe;
using namespace troupe::test;
namespace provider = protocol::provider;

json_text parsed(const std::string& text) {
  return json_text::parse(text).value();
}

json repaired(const std::string& name, protocol::provider_set providers) {
  return protocol::repair_schema(awkward_tool(name).input_schema, providers).schema.value();
}

json text_content(const std::string& text) {
  return json::array({json{{"type", "text"}, {"text", text}}});
}

/// The messages after a call with that outcome.
json told(model_api api, result<tool_result> outcome, const result_limits& limits = {}) {
  json messages;
  append_turn(messages, {.api = api, .calls = {{.id = "1", .outcome = std::move(outcome)}}},
              limits);
  return messages;
}

std::string told_text(result<tool_result> outcome, const result_limits& limits = {}) {
  return told(model_api::openai_chat, std::move(outcome), limits)[0]["content"];
}

model_turn turn_with(model_api api, const char* name, const std::map<std::string, json>& changes,
                     const std::vector<tool>& tools = {}) {
  auto response = model_samples("responses")[name];
  for (const auto& [pointer, value] : changes) response[json::json_pointer{pointer}] = value;
  return read_turn(api, response, tools).value();
}

/// Keywords with values of any kind, right or wrong.
json random_schema(std::mt19937& random, int depth) {
  constexpr std::array keywords{"type",  "properties", "required",    "items",    "additionalItems",
                                "anyOf", "oneOf",      "allOf",       "not",      "enum",
                                "$ref",  "$defs",      "description", "maxItems", "a[]"};
  static const auto leaves =
      json::parse(R"([null, true, false, 1, "array", "object", ["array", "null"],
      ["a[]"], {}, [], "#", "#/$defs/not", "#/properties/a%5B%5D", "#/anyOf/0", "#/~", "other.json"])");
  const auto kind = depth == 0 ? 0 : random() % 5;
  if (kind == 0) return leaves[random() % leaves.size()];
  if (kind == 1)
    return json::array({random_schema(random, depth - 1), random_schema(random, depth - 1)});
  auto schema = json::object();
  for (int count = 0; count < 4; ++count) {
    const auto* keyword = keywords.at(random() % keywords.size());
    schema[keyword] = random_schema(random, depth - 1);
  }
  return schema;
}

}  // namespace

CAF_TEST(annotations have the defaults of MCP) {
  tool plain{.own_name = "t", .definition = parsed(R"({"annotations":{"readOnlyHint":"yes"}})")};
  CAF_CHECK(plain.annotations() == (tool_annotations{false, true, false, true}));
  CAF_CHECK_EQUAL(plain.title(), "t");
  CAF_CHECK(plain.output_schema().empty());
  plain.definition = parsed(R"({"outputSchema":{},"annotations":{"title":"T","readOnlyHint":true,
      "destructiveHint":true,"openWorldHint":false}})");
  CAF_CHECK(plain.annotations() == (tool_annotations{true, false, true, false}));
  CAF_CHECK_EQUAL(plain.title(), "T");
  CAF_CHECK(plain.output_schema() == parsed("{}"));
  plain.definition = parsed(R"({"title":"A","annotations":{"title":"B","destructiveHint":false}})");
  CAF_CHECK(plain.annotations() == (tool_annotations{false, false, false, true}));
  CAF_CHECK_EQUAL(plain.title(), "A");
}

CAF_TEST(each kind of block is taken apart) {
  const auto blocks = tool_result{parsed(R"({"content":[
      {"type":"text","text":"hi","annotations":{"audience":["user"],"priority":0.5}},
      {"type":"audio","data":"YWJj","mimeType":"audio/wav"},
      {"type":"resource_link","uri":"a:b","name":"n"},
      {"type":"resource","resource":{"uri":"c:d","blob":"eA=="}}, 7]})")}
                          .blocks();
  CAF_REQUIRE_EQUAL(blocks.size(), 5U);
  CAF_CHECK(blocks[0].kind == content_kind::text && blocks[0].text == "hi");
  CAF_CHECK(blocks[0].annotations.for_user && !blocks[0].annotations.for_assistant);
  CAF_CHECK(blocks[0].annotations.priority == 0.5);
  CAF_CHECK(blocks[1].kind == content_kind::audio && blocks[1].annotations.for_assistant);
  CAF_CHECK_EQUAL(blocks[1].bytes + blocks[1].mime_type, "abcaudio/wav");
  CAF_CHECK(blocks[2].kind == content_kind::resource_link && blocks[2].name == "n");
  CAF_CHECK(blocks[3].kind == content_kind::resource);
  CAF_CHECK_EQUAL(blocks[3].uri + blocks[3].bytes, "c:dx");
  CAF_CHECK(blocks[4].kind == content_kind::other && blocks[4].raw == parsed("7"));
}

CAF_TEST(a repaired schema has no flaw left and a sound one is not touched) {
  const auto samples = model_samples("schemas");
  for (const auto& sample : samples.items())
    for (protocol::provider_set providers = 1; providers <= provider::all; ++providers) {
      const auto once = protocol::repair_schema(awkward_tool(sample.key()).input_schema, providers);
      const auto twice = protocol::repair_schema(once.schema, providers);
      CAF_CHECK_EQUAL(twice.flaws.empty() ? "" : sample.key(), "");
      CAF_CHECK(twice.schema == once.schema);
    }
  const auto sound = parsed(R"({"type": "object", "properties": {"n": {"enum": [1.0]}}})");
  CAF_CHECK(protocol::repair_schema(sound, provider::anthropic).schema == sound);
}

CAF_TEST(any JSON at all is repaired in one pass) {
  std::mt19937 random{1};
  for (int round = 0; round < 3'000; ++round) {
    const auto schema = json_text::from(random_schema(random, 4));
    const auto providers = 1 + round % provider::all;
    const auto once = protocol::repair_schema(schema, providers).schema;
    const auto left = protocol::repair_schema(once, providers).flaws;
    CAF_REQUIRE_EQUAL(left.empty() ? "" : left.begin()->first + " in " + std::string{schema.text()},
                      "");
  }
}

CAF_TEST(what a repair takes out is told in the description) {
  CAF_CHECK_EQUAL(repaired("numbers_as_enum", provider::gemini)["properties"]["days"].dump(),
                  R"({"type":"integer","description":"Must also satisfy {\"enum\":[1,7,30]}"})");
  auto flat = repaired("one_of", provider::openai);
  CAF_CHECK_EQUAL(flat["properties"]["kind"].dump(),
                  R"({"anyOf":[{"const":"id"},{"const":"name"}]})");
  CAF_CHECK_EQUAL(flat["required"].dump(), R"(["kind"])");
  CHECK_CONTAINS(flat["description"].get<std::string>(),
                 R"({"kind":{"const":"id"},"id":true},"required":["kind","id"])");
  CAF_CHECK_EQUAL(repaired("all_of", provider::anthropic)["required"].dump(), R"(["size","q"])");
  CHECK_CONTAINS(repaired("older_drafts", provider::anthropic).dump(),
                 R"(\"exclusiveMinimum\":true)");
  CAF_CHECK_EQUAL(repaired("tuple", provider::anthropic)["properties"]["point"]["maxItems"].dump(),
                  "2");
}

CAF_TEST(references survive a repair or are copied in) {
  CHECK_CONTAINS(repaired("tree", provider::openai).dump(), R"("items":{"$ref":"#/$defs/node"})");
  CHECK_CONTAINS(repaired("tree", provider::gemini).dump(), "Has the same form as root.");
  auto moved = repaired("reference_into_branch", provider::anthropic)["properties"];
  CAF_CHECK_EQUAL(moved["to"].dump(), moved["from"].dump());
}

CAF_TEST(references that multiply or loop give a bounded schema) {
  json schema{{"allOf", json::array({json{{"$ref", "#/$defs/0"}}})}};
  for (int level = 0; level < 60; ++level) {
    const json next{{"$ref", "#/$defs/" + std::to_string((level + 1) % 60)}};
    schema["$defs"][std::to_string(level)] = {{"properties", {{"a", next}, {"b", next}}},
                                              {"anyOf", json::array({next, next})}};
  }
  for (const auto providers : {provider::anthropic, provider::gemini, provider::all})
    CAF_CHECK(protocol::repair_schema(json_text::from(schema), providers).schema.text().size() <
              2'000'000);
  schema["description"] = std::string(200'000, 'x');
  CAF_CHECK(protocol::repair_schema(json_text::from(schema), provider::all).flaws.empty());
}

CAF_TEST(a call under aliases gets the real names back) {
  auto offered = awkward_tool("argument_names");
  offered.name = "3d.render";
  auto definition = tool_definitions(model_api::anthropic, {offered})[0];
  const auto alias = definition["input_schema"]["properties"].begin().key();
  CAF_CHECK(protocol::looks_like_alias(alias));
  const auto call_with = [&](const json& input) {
    return turn_with(model_api::anthropic, "anthropic",
                     {{"/content/2/name", definition["name"]}, {"/content/2/input", input}},
                     {offered})
        .calls.at(0);
  };
  const auto call = call_with({{alias, "a"}, {"filter_id_", "b"}});
  CAF_CHECK_EQUAL(call.name, "3d.render");
  CAF_CHECK(call.arguments == parsed(R"({"filter[id]":"a","filter_id_":"b"})"));
  CHECK_CONTAINS(call_with({{alias, "a"}, {"filter[id]", "b"}}).problem, "are the same argument");
}

CAF_TEST(a response of each API is read and repeated) {
  for (const auto& [name, api] : model_apis) {
    const auto turn = turn_with(api, name, {});
    CAF_CHECK_EQUAL(turn.text, "Adding.");
    CAF_REQUIRE_EQUAL(turn.calls.size(), 1U);
    const auto& call = turn.calls[0];
    CAF_CHECK_EQUAL(call.id + ' ' + call.name + call.problem, "call_1 mcp__s__add");
    CAF_CHECK(call.arguments == parsed(R"({"a":1})"));
    json messages;
    append_turn(messages, turn);
    if (api != model_api::openai_chat) CHECK_CONTAINS(messages.dump(), "c2ln");
    CHECK_CONTAINS(messages.back().dump(), "call_1");
    CHECK_CONTAINS(messages.back().dump(), "the host did not make this call");

    const json refusal{{"error", {{"message", "overloaded"}}}};
    CHECK_CONTAINS(read_turn(api, refusal, {}).error().message, "overloaded");
    CHECK_CONTAINS(read_turn(api, json::object(), {}).error().message, "not in the format");
    CAF_CHECK(!read_turn(api, json::parse("<html>", nullptr, false), {}));
  }
}

CAF_TEST(a call with bad or cut arguments cannot run and the model is told why) {
  const auto chat_with = [](const char* arguments) {
    return turn_with(model_api::openai_chat, "openai_chat",
                     {{"/choices/0/message/tool_calls/0/function/arguments", arguments}});
  };
  CAF_CHECK(chat_with(" ").calls.at(0).arguments == parsed("{}"));
  const std::pair<model_turn, std::string> cases[]{
      {chat_with(R"({"a":)"), "not valid JSON"},
      {chat_with("[1]"), "must be a JSON object"},
      {turn_with(model_api::anthropic, "anthropic", {{"/stop_reason", "max_tokens"}}), "cut off"},
      {turn_with(model_api::openai_chat, "openai_chat", {{"/choices/0/finish_reason", "length"}}),
       "cut off"},
      {turn_with(model_api::openai_responses, "openai_responses",
                 {{"/output/2/status", "incomplete"}}),
       "cut off"}};
  for (const auto& [turn, reason] : cases) {
    CAF_CHECK(turn.calls.at(0).arguments.value().is_string());
    json messages;
    append_turn(messages, turn);
    CHECK_CONTAINS(messages.back().dump(), reason);
    CHECK_CONTAINS(messages.back().dump(), "did not run");
  }
}

CAF_TEST(a failure says whether the call may have run however small the limit) {
  const error lost{errc::connection_lost, "it crashed\nstderr: secret", delivery::may_have_run};
  for (const auto& [name, api] : model_apis) {
    CHECK_CONTAINS(told(api, lost, {.text_bytes = 0}).dump(), "the call may have run");
    CAF_CHECK(told(api, lost).dump().find("secret") == std::string::npos);
  }
  CAF_CHECK_EQUAL(told_text(error{errc::denied, "no,\nask first"}),
                  "Error: no,\nask first\n[denied: the call did not run.]");
  const auto failed = result_with(text_content("no such file"), true);
  CAF_CHECK_EQUAL(told_text(failed), "Error: no such file");
  CHECK_CONTAINS(told(model_api::anthropic, failed).dump(), R"("is_error":true)");
  CHECK_CONTAINS(told(model_api::gemini, failed).dump(), R"({"error":"no such file"})");
}

CAF_TEST(long text is cut between characters) {
  const auto answer = result_with(text_content("a€😀"));
  for (std::size_t limit = 0; limit < 8; ++limit)
    CAF_CHECK(protocol::is_valid_utf8(told_text(answer, {.text_bytes = limit})));
  CAF_CHECK_EQUAL(told_text(answer, {.text_bytes = 7}),
                  "a€\n[cut: only the first 4 of 8 bytes are shown]");
  CAF_CHECK_EQUAL(told_text(answer, {.text_bytes = 8}), "a€😀");
  CAF_CHECK_EQUAL(told_text(result_with(text_content(" \n"))), "[no output]");
}

CAF_TEST(images go by their real type and the others are accounted for) {
  const auto three = result_with({image_block_of(), image_block_of(), image_block_of("PHN2Zy8+")});
  for (const auto& [name, api] : model_apis) {
    const auto messages = told(api, three, {.images = 1}).dump();
    CHECK_CONTAINS(messages, "image/png");
    CAF_CHECK_EQUAL(messages.find("iVBOR"), messages.rfind("iVBOR"));
    CHECK_CONTAINS(messages, "[image left out: the limit for one call is 1]");
    CHECK_CONTAINS(messages, "does not take its format");
  }
  CHECK_CONTAINS(told_text(three, {.image_bytes = 15}), "larger than 15 bytes (2 times)");
  const auto failed = result_with(json::array({image_block_of()}), true);
  CHECK_CONTAINS(told(model_api::anthropic, failed).dump(), "an error can have only text");
}

CAF_TEST(the images of Chat Completions follow all of the tool messages) {
  const model_call call{.outcome = result_with(json::array({image_block_of()}))};
  json messages;
  append_turn(messages, {.api = model_api::openai_chat, .calls = {call, call}});
  std::string roles;
  for (const auto& message : messages) roles += message["role"].get<std::string>() + ' ';
  CAF_CHECK_EQUAL(roles, "tool tool user ");
}

}  // namespace adapters
