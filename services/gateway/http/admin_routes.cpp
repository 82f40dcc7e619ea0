// The routes below `/admin`, with which an administrator sees and restarts the host's servers.

#include "protocol/http/failure.hpp"
#include "protocol/http/url.hpp"
#include "protocol/json/array.hpp"
#include "protocol/lifecycle/server_json.hpp"
#include "services/gateway/http/endpoint.hpp"
#include "services/gateway/sessions/session_manager.hpp"

namespace troupe::serving {
namespace {

using admin_callback = std::function<void(result<std::string>)>;

/// A callback for the runtime, which answers with what `write` makes of the value.
template <class T, class Write>
runtime_adapter::callback<T> answering(admin_callback reply, Write write) {
  return [reply = std::move(reply), write](const result<T>& outcome) {
    reply(outcome ? result<std::string>{write(*outcome)} : outcome.error());
  };
}

std::string server_list_body(const std::vector<server_info>& servers) {
  const auto item = [](const server_info& server) { return protocol::server_json(server).str(); };
  return protocol::object_writer{}.raw("servers", protocol::array_of(servers, item)).str();
}

std::string log_body(const std::string& log) {
  return protocol::object_writer{}.string("log", log).str();
}

std::string copy_item(const measured_copy& measured, const gateway_context& context) {
  const auto& copy = measured.copy;
  auto item = protocol::server_json(copy.info);
  item.count("copy", copy.id);
  auto callers = copy.callers;
  if (copy.owner) callers.insert(copy.owner->id);
  const auto name_of = [&](protocol::client_id id) {
    const auto person = context.people.find(id);
    return person != context.people.end() ? protocol::json_string(person->second) : "";
  };
  item.raw("people", protocol::array_of(callers, name_of));
  if (copy.info.status != server_status::connected) return item.str();
  if (copy.process != 0)
    item.integer("pid", copy.process).count("memoryBytes", measured.memory_bytes);
  return item.integer("uptimeMs", measured.uptime.count()).str();
}

/// No copy has the number 0.
std::uint64_t copy_number(const std::string& text) {
  return static_cast<std::uint64_t>(protocol::json_view{text}.integer().value_or(0));
}

}  // namespace

http_endpoint::refusal http_endpoint::check_admin_access(const request& /*head*/,
                                                         const token_holder& holder) const {
  if (!holder.admin)
    return transports::plain_response(
        403, "this needs a token that has `admin`; see `troupe token add NAME --admin`");
  if (factory_.host_sessions() == nullptr)
    return transports::plain_response(404, "this gateway has no host whose servers it could show");
  return {};
}

admin_callback http_endpoint::admin_reply(const admitted_request& asked) const {
  const bool is_listing = asked.server.empty();
  // The auditor outlives the endpoint, and no reply comes after the gateway has closed.
  return [&auditor = auditor_, response = asked.response, is_listing,
          record = record_of(asked.http, asked.holder.get())](result<std::string> body) mutable {
    const bool is_unknown = !body && (body.error().code == errc::unknown_server ||
                                      body.error().code == errc::server_removed);
    const int status = record.status = body ? 200 : is_unknown ? 404 : 502;
    if (!body) record.reason = to_string(body.error().code);
    if (!is_listing) auditor.administered(std::move(record));
    response->respond({status, "application/json",
                       body ? std::move(*body) : protocol::write_failure(body.error())});
  };
}

void http_endpoint::serve_server_list(admitted_request& asked) {
  factory_.host_sessions()->runtime().list_servers(
      answering<std::vector<server_info>>(admin_reply(asked), server_list_body));
}

void http_endpoint::serve_server_log(admitted_request& asked) {
  factory_.host_sessions()->runtime().read_log(
      asked.server, answering<std::string>(admin_reply(asked), log_body));
}

void http_endpoint::serve_reconnect(admitted_request& asked) {
  factory_.host_sessions()->runtime().reconnect(
      asked.server, answering<server_info>(admin_reply(asked), [](const server_info& server) {
        return server_list_body({server});
      }));
}

void http_endpoint::serve_copy_list(admitted_request& asked) {
  const auto write = [&context = context_](const std::vector<measured_copy>& copies) {
    const auto item = [&](const measured_copy& copy) { return copy_item(copy, context); };
    return protocol::object_writer{}.raw("copies", protocol::array_of(copies, item)).str();
  };
  factory_.host_sessions()->runtime().list_copies(
      answering<std::vector<measured_copy>>(admin_reply(asked), write));
}

void http_endpoint::serve_copy_log(admitted_request& asked) {
  factory_.host_sessions()->runtime().read_log_of_copy(
      copy_number(asked.server), answering<std::string>(admin_reply(asked), log_body));
}

void http_endpoint::serve_copy_stop(admitted_request& asked) {
  const auto copy = copy_number(asked.server);
  factory_.host_sessions()->runtime().stop_copy(
      copy, answering<std::string>(admin_reply(asked), [copy](const std::string&) {
        return protocol::object_writer{}.count("stopped", copy).str();
      }));
}

}  // namespace troupe::serving
