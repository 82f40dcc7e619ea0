// Events of Claude Code and of ACP agents that no offline engine sends.

#include "protocol/chat/acp/normaliser.hpp"
#include "protocol/chat/acp/session_options.hpp"
#include "protocol/chat/claude/normaliser.hpp"
#include "protocol/chat/permission_rules.hpp"
#include "tests/support/messages.hpp"
#include "tests/support/test.hpp"

using namespace troupe;
using namespace troupe::test;

namespace {

json_text event_from(const std::string& text) {
  return json_text::parse(q(text)).value();
}

std::string written(const std::vector<chat_message>& messages) {
  std::string out;
  for (const auto& message : messages) out += to_json(message).text();
  return out;
}

}  // namespace

CAF_TEST(limits and progress and logins of Claude Code become notices) {
  protocol::claude_normaliser claude;
  const auto on = [&](const std::string& text) { return written(claude.on(event_from(text))); };
  CHECK_JSON(on("{'type':'auth_status','output':['Open a page']}"), "'output':['Open a page']");
  on("{'type':'system','subtype':'init'}");
  CHECK_JSON(on("{'type':'rate_limit_event','rate_limit_info':{'status':'rejected'}}"),
             "'subtype':'rate_limit_event'");
  CHECK_JSON(on("{'type':'tool_progress','elapsed_time_seconds':30}"), "'elapsed_time_seconds':30");
}

CAF_TEST(a compaction does not repeat the output of earlier commands) {
  protocol::claude_normaliser claude;
  const auto output =
      event_from("{'type':'assistant','local_command_source':'x','message':{'content':'Cost'}}");
  CAF_CHECK_EQUAL(claude.on(output).size(), 1U);
  claude.on(event_from("{'type':'system','subtype':'compact_boundary'}"));
  CAF_CHECK(claude.on(output).empty());
}

CAF_TEST(a permission request of an agent has the input of its earlier updates) {
  protocol::acp_normaliser agent{{"shop"}, false};
  CAF_CHECK(
      agent
          .on_update(event_from("{'sessionUpdate':'tool_call','toolCallId':'1','kind':'other',"
                                "'title':'shop-shout','status':'pending','rawInput':{'a':1}}"))
          .empty());
  const auto asked =
      agent.on_permission("p", event_from("{'toolCallId':'1','title':'shout','rawInput':{}}"));
  const auto& request = std::get<chat_request>(asked.back().body);
  CAF_CHECK_EQUAL(request.tool_name + std::string{request.input.text()},
                  q("mcp__shop__shout{'a':1}"));
}

CAF_TEST(a call of which only a title is known is never the same call again) {
  protocol::acp_normaliser agent{{}, false};
  const auto asked =
      agent.on_permission("p", event_from("{'toolCallId':'1','kind':'execute','title':'Run'}"));
  const auto& request = std::get<chat_request>(asked.back().body);
  std::vector rules{protocol::rule_for(request, remember_scope::call)};
  CAF_CHECK(protocol::find_rule(rules, request) == nullptr);
  rules.push_back(protocol::rule_for(request, remember_scope::tool));
  CAF_CHECK(protocol::find_rule(rules, request) != nullptr);
}

CAF_TEST(the cost of a turn is the growth of the total that an agent reports) {
  protocol::acp_normaliser agent{{}, true};
  const auto cost_after = [&](const std::string& total) {
    agent.on_update(event_from(
        "{'sessionUpdate':'usage_update','cost':{'currency':'USD','amount':" + total + "}}"));
    const auto ended = agent.on_response(event_from("{'result':{'stopReason':'end_turn'}}"));
    const auto& result = std::get<turn_result>(ended.back().body);
    return result.cost_known ? result.cost_usd : -1;
  };
  CAF_CHECK_EQUAL(cost_after("2"), -1.0);
  CAF_CHECK_EQUAL(cost_after("2.5"), 0.5);
}

CAF_TEST(an agent is put in its mode that asks and a missing option is named) {
  const auto session = event_from(
      "{'modes':{'currentModeId':'auto','availableModes':[{'id':'auto'},{'id':'default'}]}}");
  const auto settings = protocol::acp_settings(session, "", "", chat_mode::accept_edits).value();
  CAF_REQUIRE_EQUAL(settings.size(), 1U);
  CAF_CHECK_EQUAL(settings[0].params.at(0).second, "default");
  CAF_CHECK_EQUAL(protocol::acp_settings(session, "", "", chat_mode::plan).error().message,
                  "has no plan mode");
}
