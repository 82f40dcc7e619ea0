// Answers the control records that are about one copy of a server, or about the recent calls.

#include <algorithm>

#include "protocol/json/array.hpp"
#include "protocol/text/text.hpp"
#include "services/daemon/call_json.hpp"
#include "services/daemon/service/daemon_client_manager.hpp"

namespace troupe::daemon {
namespace {

using recorded_calls = std::vector<activity_log::call>;

result<activity_log::call> find_call(const recorded_calls& calls, std::uint64_t id) {
  const auto found = std::ranges::find(calls, id, &activity_log::call::id);
  if (found != calls.end()) return *found;
  return error{errc::usage, "the daemon has no call " + std::to_string(id) +
                                "; it keeps the last " + std::to_string(activity_log::most_calls) +
                                ", within " + protocol::describe_bytes(activity_log::most_bytes)};
}

/// The copy and the request that a `call` record names.
result<std::pair<std::uint64_t, services::copy_request>> read_call(const control_record& hello,
                                                                   const activity_log& log) {
  if (!hello.has("id")) {
    auto arguments = json_text::parse(hello["arguments"]);
    if (!arguments) return arguments.error();
    return std::pair{hello.number("copy"),
                     services::copy_request{"tools/call", hello["tool"], std::move(*arguments)}};
  }
  const auto earlier = find_call(log.calls(), hello.number("id"));
  if (!earlier) return earlier.error();
  if (earlier->argument_bytes > activity_log::largest_kept)
    return error{errc::limit, "its arguments were not kept, because they are over " +
                                  protocol::describe_bytes(activity_log::largest_kept)};
  if (earlier->method.starts_with("notifications/"))
    return error{errc::usage, "that was a notification, which has no answer"};
  return std::pair{earlier->copy->id,
                   services::copy_request{earlier->method, earlier->tool, earlier->arguments}};
}

}  // namespace

bool daemon_client_manager::serve_copy_request(client_state& from, const control_record& hello) {
  const auto ask = hello["ask"];
  const auto copy = hello.number("copy");
  const auto with_text = [](const char* key) {
    return [key](client_state& to, const result<std::string>& text) {
      text ? to.connection->write(answer().add(key, *text).bytes()) : refuse(to, text.error());
    };
  };
  const auto confirm = [](client_state& to, const result<void>& done) {
    done ? to.connection->write(answer().bytes()) : refuse(to, done.error());
  };
  if (ask == "log")
    after(services::log_of_copy(*owner_, copy), from.id, with_text("text"));
  else if (ask == "tools")
    after(services::tools_of_copy(*owner_, copy), from.id, with_text("json"));
  else if (ask == "reconnect")
    after(services::reconnect_copy(*owner_, copy), from.id, confirm);
  else if (ask == "stop_copy")
    after(services::stop_copy(*owner_, copy), from.id, confirm);
  else if (ask == "calls")
    list_calls(from, hello);
  else if (ask == "call")
    call_copy(from, hello);
  else
    return false;
  return true;
}

/// With `after`, gives the calls that have ended since the answer whose `last` that was.
void daemon_client_manager::list_calls(client_state& from, const control_record& hello) const {
  auto calls = activity_->calls();
  if (hello.has("id")) {
    const auto found = find_call(calls, hello.number("id"));
    if (!found) return refuse(from, found.error());
    return from.connection->write(answer().add("json", call_json(*found, true)).bytes());
  }
  std::uint64_t last = hello.number("after");
  for (const auto& each : calls) last = std::max(last, each.ended_as);
  std::erase_if(calls, [&, server = hello["server"], is_update = hello.has("after"),
                        after = hello.number("after")](const activity_log::call& each) {
    return (!server.empty() && each.copy->server != server) ||
           (is_update && each.ended_as <= after);
  });
  if (hello.has("after")) std::ranges::sort(calls, {}, &activity_log::call::ended_as);
  if (const auto count = hello.number("count"); hello.has("count") && count < calls.size())
    calls.erase(calls.begin(), calls.end() - static_cast<std::ptrdiff_t>(count));
  const auto listed =
      protocol::array_of(calls, [](const auto& each) { return call_json(each, false); });
  from.connection->write(answer().add("json", listed).add("last", std::to_string(last)).bytes());
}

void daemon_client_manager::call_copy(client_state& from, const control_record& hello) {
  const auto reply = [](client_state& to, result<json_text> outcome) {
    if (outcome && outcome->text().size() > control::largest_call_bytes)
      outcome =
          error{errc::limit,
                "the result is over the limit of " +
                    protocol::describe_bytes(control::largest_call_bytes) + " for a call to a copy",
                delivery::may_have_run};
    if (outcome) return to.connection->write(answer().add("json", outcome->text()).bytes());
    const auto& failure = outcome.error();
    auto record = answer().add("failure", failure.message).add("code", to_string(failure.code));
    to.connection->write(
        record.add("ran", failure.delivery == delivery::may_have_run ? "1" : "0").bytes());
  };
  auto asked = read_call(hello, *activity_);
  if (!asked) return reply(from, asked.error());
  from.call =
      services::call_copy(*owner_, asked->first, std::move(asked->second),
                          [this, id = from.id, reply](result<json_text> outcome) {
                            io_.post([this, id, reply, outcome = std::move(outcome)] {
                              if (const auto found = clients_.find(id); found != clients_.end())
                                reply(found->second, outcome);
                            });
                          });
}

}  // namespace troupe::daemon
