// What a process makes of each request, and what goes wrong on the way.

#include <algorithm>

#include "protocol/json/writer.hpp"
#include "tests/simulation/process.hpp"

namespace troupe::simulation {
namespace {

using protocol::write_error;
using protocol::write_notification;
using protocol::write_result;
using std::to_string;
namespace rpc_code = protocol::rpc_code;

constexpr std::string_view capabilities = R"({"capabilities":{"tools":{"listChanged":true}},)";
constexpr std::string_view list_changed = "notifications/tools/list_changed";

std::string definition_of(const std::string& name, const char* hints = "{}") {
  return R"({"name":")" + name + R"(","inputSchema":{"type":"object"},"annotations":)" + hints +
         '}';
}

std::string quoted_mark(std::size_t call) {
  return protocol::json_string(mark_of(call));
}

}  // namespace

void process::read(const input& message) {
  const protocol::rpc_message request{protocol::json_view{std::string_view{message.text}}};
  if (request.is_reply()) {
    // A question has the id of the call that waits for its answer.
    for (auto& each : jobs_)
      if (each.id == request.id.integer()) each.ready_at = around_.record.now;
    return;
  }
  const auto method = request.method.string().value_or("");
  const auto id = request.id.text();
  if (message.id == 0 || method == "subscriptions/listen") return;
  if (method == "tools/call") return begin_call(message.id, request.params);
  if (method == "tools/list") {
    if (home_.trouble == ailment::exits_after_handshake) return crash();
    return jobs_.push_back({message.id, {}, time_when_done()});
  }
  if (method == "server/discover" && home_.trouble == ailment::exits_on_probe) return crash();
  if (method != (home_.modern ? "server/discover" : "initialize"))
    return write(write_error(id, rpc_code::method_not_found, "unknown"));
  write(write_result(
      id, std::string{capabilities} + (home_.modern ? R"("supportedVersions":["2026-07-28"]})"
                                                    : R"("protocolVersion":"2025-11-25"})")));
}

void process::begin_call(protocol::request_id id, protocol::json_view params) {
  const auto call = static_cast<std::size_t>(params["arguments"]["call"].integer().value());
  const auto tool = params["name"].string().value();
  if (home_.remote && goes_wrong()) return break_stream(protocol::frame::kind::refused, id);
  if (home_.modern && goes_wrong()) {
    around_.record.count("faults: request refused", id, " at ", label_);
    const auto code =
        around_.roll.one_of({rpc_code::header_mismatch, rpc_code::unsupported_version});
    return write(write_error(to_string(id), code, "refused", quoted_mark(call)));
  }

  around_.calls.on_run(call, {home_.name, tool});
  around_.states.on_run(call, label_);
  if (home_.trouble == ailment::exits_on_call || goes_wrong()) return crash();
  jobs_.push_back({id, call, time_when_done()});
  if (tool == "unlock") {
    // The runtime answers the ping as it reads, which shows just when it hears of the change.
    const auto name = add_tool();
    unlocking_calls_[name] = id;
    write('[' + (R"({"jsonrpc":"2.0","method":"ping","id":")" + name) + "\"}," +
          write_notification(list_changed, {}) + ']');
  } else if (around_.roll.one_in(4)) {
    write(write_notification("notifications/progress", R"({"progress":1,"progressToken":)" +
                                                           to_string(id) + R"(,"message":)" +
                                                           quoted_mark(call) + '}'));
  } else if (!home_.modern && around_.roll.one_in(8)) {
    jobs_.back().ready_at = milliseconds::max();
    write(protocol::write_request(id, "elicitation/create", R"({"message":"Sure?"})"));
  }
}

milliseconds process::time_when_done() {
  if (goes_wrong()) {
    around_.record.count("faults: request never answered", "at ", label_);
    return milliseconds::max();
  }
  const bool slow = around_.fault_odds != 0 && around_.roll.one_in(8);
  return around_.record.now + milliseconds{slow ? around_.roll.one_of({1, 300, 2'500, 70'000}) : 0};
}

void process::finish_job() {
  auto chosen = jobs_.begin();
  do {
    chosen = jobs_.begin() + static_cast<std::ptrdiff_t>(around_.roll.below(jobs_.size()));
  } while (chosen->ready_at > around_.record.now);
  const auto done = *chosen;
  jobs_.erase(chosen);
  done.call ? finish_call(done) : finish_list(done);
}

void process::finish_call(const job& done) {
  const auto mark = quoted_mark(done.call.value());
  const auto id = to_string(done.id);
  if (home_.remote && goes_wrong()) return break_stream(protocol::frame::kind::broken, done.id);
  if (goes_wrong()) {
    around_.record.count("faults: call fails at the server", mark);
    return write(write_error(id, rpc_code::internal_error, "failed", mark), done.call);
  }
  if (withdrawn_.contains(done.id)) around_.record.add("faults: reply after a cancellation");
  const auto reply = write_result(id, R"({"content":[{"type":"text","text":)" + mark + "}]}");
  write(reply, done.call);
  if (!goes_wrong()) return;
  around_.record.count("faults: reply sent twice", mark);
  write(reply);
}

void process::finish_list(const job& done) {
  if (goes_wrong()) {
    around_.record.count("faults: tool list fails", "at ", label_);
    is_excused_ = true;
    return write(write_error(to_string(done.id), rpc_code::internal_error, "failed",
                             protocol::json_string(mark_of_lists)));
  }
  static const auto usual = definition_of("read", R"({"readOnlyHint":true})") + ',' +
                            definition_of("put", R"({"idempotentHint":true})") + ',' +
                            definition_of("write") + ',' + definition_of("unlock");
  auto tools = usual;
  for (const auto& [name, heard] : home_.added) {
    tools += ',' + definition_of(name);
    // A list can hide a tool only if the actor that asked for it had heard of the change.
    if (!heard || heard->actor != actor_ ||
        (heard->process == number_ && done.id <= heard->last_request))
      around_.scopes.on_exposed(name);
  }
  write(write_result(to_string(done.id), R"({"tools":[)" + tools + "]}"));
  if (home_.trouble == ailment::exits_after_list) crash();
}

std::string process::add_tool() {
  constexpr std::size_t most_added = 3;
  if (home_.added.size() == most_added) home_.added.erase(home_.added.begin());
  home_.added.push_back({"extra" + to_string(++home_.tools_added) + home_.name});
  return home_.added.back().name;
}

void process::change_tools() {
  around_.record.count("faults: tool list changes", "at ", label_);
  if (!home_.added.empty() && around_.roll.one_in(2))
    home_.added.pop_back();
  else
    add_tool();
  write(write_notification(list_changed, {}));
}

void process::on_pong(const std::string& tool) {
  if (around_.has_clients || withdrawn_.contains(unlocking_calls_.at(tool))) return;
  around_.scopes.on_hidden(tool);
  const auto added = std::ranges::find(home_.added, tool, &added_tool::name);
  if (added != home_.added.end()) added->heard = {actor_, number_, last_request_};
}

}  // namespace troupe::simulation
