#include "services/daemon/call_json.hpp"

#include <troupe/settings.hpp>

#include "config/secrets/masked_json.hpp"
#include "protocol/json/writer.hpp"

namespace troupe::daemon {
namespace {

std::string_view outcome_of(const activity_log::call& call) {
  if (call.ended_as == 0) return "running";
  if (!call.outcome) return to_string(call.outcome.error().code);
  const protocol::json_view result{*call.outcome};
  if (result["isError"].is_true()) return "tool_error";
  return result["resultType"].is("input_required") ? "input_required" : "ok";
}

std::string host_of(const activity_log::call& call) {
  if (call.made_by) return call.made_by->host;
  return call.is_relayed ? "chat" : "troupe";
}

}  // namespace

std::string call_json(const activity_log::call& call, bool is_full) {
  using std::chrono::duration_cast;
  constexpr std::size_t largest_listed = 4096;
  const auto masked = [&](const json_text& value) {
    if (value.empty() || (!is_full && value.text().size() > largest_listed)) return std::string{};
    return configuration::masked_json(
        value, call.copy->secrets ? *call.copy->secrets : std::vector<std::string>{});
  };
  const auto age = std::chrono::steady_clock::now() - call.began;
  const auto began = std::chrono::system_clock::now().time_since_epoch() - age;
  const auto took =
      duration_cast<std::chrono::microseconds>(call.ended_as != 0 ? call.duration : age);
  protocol::object_writer out;
  out.integer("id", static_cast<std::int64_t>(call.id))
      .integer("startedAtMs", duration_cast<milliseconds>(began).count())
      .string("host", host_of(call))
      .string("project", call.made_by ? call.made_by->project : call.copy->project)
      .string("server", call.copy->server)
      .integer("copy", static_cast<std::int64_t>(call.copy->id))
      .string("method", call.method);
  if (!call.tool.empty()) out.string("tool", call.tool);
  if (!call.callers_id.empty()) out.string("callId", call.callers_id);
  out.raw("durationMs", std::to_string(took.count() / 1000) + '.' +
                            std::to_string(1000 + took.count() % 1000).substr(1))
      .string("outcome", outcome_of(call))
      .integer("argumentBytes", static_cast<std::int64_t>(call.argument_bytes))
      .raw("arguments", masked(call.arguments));
  if (call.ended_as == 0) return out.str();
  if (call.outcome)
    return out.integer("resultBytes", static_cast<std::int64_t>(call.result_bytes))
        .raw("result", masked(*call.outcome))
        .str();
  const auto& failure = call.outcome.error();
  return out.raw("error", masked(protocol::unchecked_json(protocol::json_string(failure.message))))
      .string("delivery", to_string(failure.delivery))
      .str();
}

}  // namespace troupe::daemon
