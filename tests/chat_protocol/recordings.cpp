#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>

#include "protocol/chat/claude/normaliser.hpp"
#include "protocol/chat/replay.hpp"
#include "tests/chat_protocol/opencode_events.hpp"
#include "tests/support/test.hpp"

using namespace troupe;
using namespace troupe::test;

namespace {

const char* const traces = TROUPE_SOURCE_DIR "/tests/data/traces/";

std::string trace_file(const std::string& name) {
  std::ostringstream text;
  text << std::ifstream{traces + name}.rdbuf();
  return text.str();
}

protocol::recording recorded(const std::string& name) {
  return protocol::read_recording(trace_file(name + ".jsonl")).value();
}

void check_recordings_of(const std::string& engine, std::size_t count) {
  std::set<std::string> names;
  for (const auto& file : std::filesystem::directory_iterator{traces + engine})
    if (file.path().extension() == ".jsonl") names.insert(file.path().stem());
  CAF_CHECK_EQUAL(names.size(), count);
  const auto folder = engine + '/';
  const auto expected = trace_file(folder + "expected.txt");
  for (const auto& name : names) {
    const auto messages = protocol::replay(recorded(folder + name), {engine, "", {"demo"}}).value();
    const auto heading = "# " + name + '\n';
    const auto begin = std::min(expected.find(heading), expected.size());
    CAF_CHECK_EQUAL(heading + broken_rule(messages), heading);
    CAF_CHECK_EQUAL(heading + outline(messages),
                    expected.substr(begin, expected.find("\n# ", begin) - begin));
  }
}

std::string claude_outline(const std::vector<std::string>& lines, double total = 0) {
  protocol::claude_normaliser normaliser{total};
  chat_messages messages;
  for (const auto& line : lines) messages += normaliser.on(loose(line));
  return outline(messages);
}

}  // namespace

CAF_TEST(every recording of Claude Code gives the expected well formed turns) {
  check_recordings_of("claude", 28);
}

CAF_TEST(every recording of OpenCode gives the expected well formed turns) {
  check_recordings_of("opencode", 28);
}

CAF_TEST(a recording that stops anywhere still ends its turn) {
  for (const std::string engine : {"claude", "opencode"}) {
    auto part = recorded(engine + "/subagent");
    for (; !part.events.empty(); part.events.pop_back())
      CAF_CHECK_EQUAL(broken_rule(protocol::replay(part, {engine}).value()), "");
  }
}

CAF_TEST(a replay can be limited to one session) {
  const auto both = recorded("opencode/concurrent_sessions");
  auto all = protocol::replay(both, {"opencode"}).value();
  const auto first = all.front().session_id;
  CAF_CHECK(std::erase_if(all, [&](auto& each) { return each.session_id != first; }) > 0);
  CAF_CHECK(protocol::replay(both, {"opencode", first}).value() == all);
  CHECK_CONTAINS(protocol::replay(both, {"opencode", "nope"}).error().message, first);
  CHECK_CONTAINS(protocol::replay(both, {"claude"}).error().message, "--engine opencode");
}

CAF_TEST(a recording is read however it was saved) {
  const auto read = protocol::read_recording(
      "\xef\xbb\xbf{\"type\":\"a\"}\r\n\r\n: ping\nevent: x\ndata: {\"type\":\"b\"}\r"
      "{\"t\":1,\"dir\":\"recv\",\"data\":{\"type\":\"c\"}}\n"
      "{\"t\":2,\"dir\":\"send\",\"data\":{\"type\":\"user\"}}\n{\"type\":\"cut");
  CAF_CHECK(read->events ==
            (event_list{loose("{'type':'a'}"), loose("{'type':'b'}"), loose("{'type':'c'}")}));
  CHECK_CONTAINS(read->warnings.at(0), "line 8 is cut short");
  CHECK_CONTAINS(protocol::read_recording("{}\n{oops\n{}\n").error().message, "line 2: not valid");
  CHECK_CONTAINS(protocol::read_recording("[{}]\n").error().message, "line 1: not a JSON object");
}

CAF_TEST(a turn of Claude Code costs what its total has grown by) {
  CAF_CHECK_EQUAL(claude_outline({"{'type':'result','subtype':'success','total_cost_usd':5}",
                                  "{'type':'result','subtype':'success','total_cost_usd':5.5}"},
                                 3),
                  "result success \"\" stop= tokens=0/0/0/0 $2.000000 0ms\n"
                  "result success \"\" stop= tokens=0/0/0/0 $0.500000 0ms\n");
}

CAF_TEST(the time that Claude Code spent on the model is that of the turn or else unknown) {
  for (const auto& [name, time] :
       {std::pair{"two_turns", 60}, {"subagent_background", 1148}, {"resume", 0}}) {
    const auto messages = protocol::replay(recorded(std::string{"claude/"} + name), {"claude"});
    CAF_CHECK_EQUAL(std::get<turn_result>(messages->back().body).api_duration.count(), time);
  }
}

CAF_TEST(a request of a Claude Code sub agent names the call that started it) {
  CAF_CHECK_EQUAL(
      claude_outline({"{'type':'system','subtype':'init'}",
                      "{'type':'system','subtype':'task_started','task_id':'a','tool_use_id':'t1'}",
                      "{'type':'control_request','request_id':'r','request':{'agent_id':'a',"
                      "'subtype':'can_use_tool','tool_name':'Bash','tool_use_id':'t2'}}"}),
      "system init\nsystem task_started\nt1> ask r Bash t2\n");
}

CAF_TEST(a missing login of Claude Code is told from other failures) {
  CHECK_CONTAINS(claude_outline({"{'type':'assistant','error':'authentication_failed'}",
                                 "{'type':'result','subtype':'success','is_error':true,"
                                 "'result':'Not logged in'}"}),
                 "result error_during_execution needs_auth \"Not logged in\"");
}
