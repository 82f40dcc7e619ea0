// The model adapters against the providers' published types.

#include <troupe/troupe.hpp>

#include "tests/interop/node_project.hpp"
#include "tests/support/model_samples.hpp"
#include "tests/support/test.hpp"

using namespace troupe;

namespace {

struct providers_fixture : test::node_project {
  providers_fixture() {
    const auto schemas = test::model_samples("schemas");
    for (const auto& [name, sample] : schemas.items()) {
      tools.push_back(test::awkward_tool(name));
      exchanges["valid"][name] = sample["valid"];
    }
  }

  /// Answers one call of each API's sample response with each of `outcomes`.
  void write_requests() {
    for (const auto& [name, api] : test::model_apis) {
      auto& exchange = exchanges[name];
      exchange["response"] = test::model_samples("responses")[name];
      exchange["tools"] = tool_definitions(api, tools);
      auto turn = read_turn(api, exchange["response"], tools).value();
      for (const auto& outcome : outcomes) {
        turn.calls.at(0).outcome = outcome;
        append_turn(exchange["messages"], turn);
      }
    }
  }

  test::outcome check() const {
    auto command = node_command("provider_types.js", {});
    command.input = exchanges.dump();
    return test::run(command);
  }

  std::vector<tool> tools;
  std::vector<result<tool_result>> outcomes{
      test::result_with(json::array()),
      test::result_with({test::image_block_of(), test::image_block_of("not base64")}),
      test::result_with(json::array({test::image_block_of()}), true),
      test::result_with({nullptr, {{"type", "audio"}}, {{"type", "hologram"}}}),
      test::result_with({{{"type", "text"}, {"text", std::string(200'000, 'x')}}}),
      error{errc::connection_lost, "it crashed", delivery::may_have_run}};
  json exchanges;
};

}  // namespace

CAF_TEST_FIXTURE_SCOPE(providers_tests, providers_fixture)

CAF_TEST(real and awkward tools and results fit the types of each provider) {
  host runtime{load({{"all", everything()}, {"files", filesystem()}, {"memory", memory()}})};
  for (const auto* server : {"all", "files", "memory"}) runtime.connect(server).get().value();
  const auto view = runtime.open_scope("test");
  const auto real = view.tools();
  CAF_REQUIRE(real.size() > 30);
  tools.insert(tools.end(), real.begin(), real.end());
  const std::pair<std::string, json> calls[]{
      {"mcp__all__get-tiny-image", json::object()},
      {"mcp__all__get-resource-links", json::object()},
      {"mcp__all__get-resource-reference", {{"resourceType", "Blob"}}},
      {"mcp__all__get-structured-content", {{"location", "Chicago"}}},
      {"mcp__files__read_text_file", {{"path", "missing"}}},
      {"mcp__memory__read_graph", json::object()}};
  for (const auto& [name, arguments] : calls)
    outcomes.emplace_back(view.call(name, arguments).get().value());
  write_requests();

  const auto checked = check();
  std::string expected;
  for (const auto& [name, api] : test::model_apis)
    expected += name + (": " + std::to_string(tools.size())) + " tools\n";
  CAF_CHECK_EQUAL(checked.out + checked.err, expected);
  CAF_CHECK_EQUAL(checked.status, 0);
}

CAF_TEST(the check fails for wrong messages and for schemas that were not repaired) {
  write_requests();
  exchanges["anthropic"]["messages"][1]["content"][0]["isError"] = true;
  exchanges["openai_chat"]["messages"][1].erase("tool_call_id");
  exchanges["openai_responses"]["tools"][0].erase("strict");
  exchanges["gemini"]["messages"][1]["parts"][0]["functionResponse"]["response"] = "text";
  const auto unrepaired = [](const char* name) {
    return test::awkward_tool(name).input_schema.value();
  };
  exchanges["anthropic"]["tools"][0]["input_schema"] = unrepaired("at_least_one");
  exchanges["openai_chat"]["tools"][0]["function"]["parameters"] = unrepaired("older_drafts");
  exchanges["gemini"]["tools"][0]["functionDeclarations"][0]["parametersJsonSchema"] =
      unrepaired("numbers_as_enum");

  const auto checked = check();
  CAF_CHECK_EQUAL(checked.status, 1);
  for (const auto& [name, api] : test::model_apis)
    CHECK_CONTAINS(checked.out, name + std::string{".mts("});
  CHECK_CONTAINS(checked.out, "anthropic refuses no_properties: its top");
  CHECK_CONTAINS(checked.out, "openai_chat refuses no_properties: data/properties/n/");
  CHECK_CONTAINS(checked.out, "gemini refuses no_properties: an enum");
}

CAF_TEST_FIXTURE_SCOPE_END()
