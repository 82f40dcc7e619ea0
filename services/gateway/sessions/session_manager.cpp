#include "services/gateway/sessions/session_manager.hpp"

#include "protocol/gateway/translate.hpp"
#include "services/gateway/sessions/client_session.hpp"
#include "services/gateway/tracing/call_tracer.hpp"

namespace troupe::serving {
namespace {

std::string_view outcome_name(const result<json_text>& outcome) {
  if (!outcome) return to_string(outcome.error().code);
  for (const auto& [key, value] : protocol::json_view{*outcome}.members()) {
    if (key.is("isError") && value.is_true()) return "tool_error";
    if (key.is("resultType") && value.is("input_required")) return "input_required";
  }
  return "ok";
}

}  // namespace

session_manager::session_manager(gateway_context& context, scope served, ended_call_reporter& audit,
                                 protocol::list_cache& encoded_lists,
                                 std::function<void()> on_empty)
    : context_(context),
      served_(std::move(served)),
      runtime_(runtime_adapter::open(served_, context.io, *this)),
      directory_(context, *runtime_),
      audit_(audit),
      encoded_lists_(encoded_lists),
      on_empty_(std::move(on_empty)) {}

session_manager::~session_manager() {
  for (auto& [ticket, call] : calls_) audit_outcome(*call, to_string(errc::cancelled));
}

std::shared_ptr<mcp_session> session_manager::open(client_setup client, session_options options,
                                                   std::weak_ptr<server_transport> transport) {
  if (options.is_person &&
      std::exchange(named_person_, options.on_behalf_of) != options.on_behalf_of)
    context_.people.try_emplace(options.on_behalf_of, client.who->name);
  const auto id = runtime_->next_number();
  auto made =
      std::make_shared<client_session>(*this, id, std::move(client), options, std::move(transport));
  clients_.emplace(id, made);
  return made;
}

bool session_manager::is_registration_due() {
  const auto now = std::chrono::steady_clock::now();
  if (now < next_registration_) return false;
  next_registration_ = now + std::chrono::seconds{1};
  return true;
}

void session_manager::leave(std::uint64_t id) {
  clients_.erase(id);
  if (clients_.empty() && on_empty_) on_empty_();
}

void session_manager::forward(const scope& caller, gateway_call_ptr call, std::string&& server,
                              protocol::call_request&& request,
                              protocol::gateway_call_context&& context) {
  const auto ticket = call->ticket = runtime_->next_number();
  call->forwarded_at = std::chrono::steady_clock::now();
  if (context_.tracer) {
    call->span = context_.tracer->begin(call->fields.meta, call->origin);
    request.meta = protocol::with_trace_context(request.meta, call->span->context);
  }
  calls_.emplace(ticket, std::move(call));
  runtime_->call(caller, ticket, std::move(server), std::move(request), std::move(context));
}

void session_manager::on_ended(std::uint64_t ticket, result<json_text> outcome) {
  const auto ended = calls_.extract(ticket);
  if (!ended) return;
  const auto& call = ended.mapped();
  call->ticket = 0;
  const auto name = outcome_name(outcome);
  audit_outcome(*call, name);
  if (name == "input_required") outcome = protocol::with_marked_state(*outcome);
  if (const auto session = call->session.lock()) session->on_ended(call, std::move(outcome));
}

void session_manager::audit_outcome(gateway_call& call, std::string_view outcome) {
  call.audit.outcome = outcome;
  call.audit.duration = std::chrono::duration_cast<std::chrono::microseconds>(
      std::chrono::steady_clock::now() - call.forwarded_at);
  // A login goes on with the same record.
  if (outcome == to_string(errc::needs_auth)) return audit(call, call_record{call.audit});
  audit(call, std::move(call.audit));
}

void session_manager::audit(gateway_call& call, call_record&& record) {
  const auto& routes = directory_.routes();
  const bool is_known_server = routes && routes->contains(record.server);
  // A server that started for this call has listed its tools only since.
  const bool is_listed_name =
      !record.name.empty() && (call.is_listed_tool || record.outcome == "ok");
  record.address = call.origin.address;
  if (const auto& tracer = context_.tracer) {
    const auto span =
        call.span ? std::move(call.span) : tracer->begin(call.fields.meta, call.origin);
    tracer->end(*span, record, is_listed_name);
  }
  audit_.add(std::move(record), is_known_server, is_listed_name);
}

void session_manager::follow(const subscription_changes& changes) {
  std::map<std::string, std::pair<std::vector<std::string>, std::vector<std::string>>> by_server;
  for (const auto& resource : changes.added)
    if (++followers_[resource] == 1) by_server[resource.server].first.push_back(resource.name);
  for (const auto& resource : changes.removed) {
    if (--followers_.at(resource) > 0) continue;
    followers_.erase(resource);
    by_server[resource.server].second.push_back(resource.name);
  }
  for (auto& [server, uris] : by_server)
    runtime_->follow(server, std::move(uris.first), std::move(uris.second));
}

void session_manager::on_events(const std::vector<actors::event>& events) {
  server_changes changes;
  for (const auto& happened : events) {
    if (const auto* info = std::get_if<server_info>(&happened)) {
      if (directory_.on_status(*info)) changes.restarted.insert(info->name);
    } else if (const auto* change = std::get_if<list_change>(&happened)) {
      directory_.on_list_changed(*change);
      changes
          .changed[change->list == list_kind::tools     ? protocol::served_list::tools
                   : change->list == list_kind::prompts ? protocol::served_list::prompts
                                                        : protocol::served_list::resources]
          .insert(change->server);
    } else if (const auto* update = std::get_if<resource_update>(&happened)) {
      changes.updated.insert({update->server, update->uri});
    }
  }
  if (changes.restarted.empty() && changes.changed.empty() && changes.updated.empty()) return;
  for (const auto& [id, client] : std::unordered_map{clients_})
    if (const auto alive = client.lock()) alive->on_server_changes(changes);
}

std::pair<std::shared_ptr<client_session>, gateway_call_ptr> session_manager::find_call(
    std::uint64_t ticket) const {
  const auto found = calls_.find(ticket);
  if (found == calls_.end()) return {};
  return {found->second->session.lock(), found->second};
}

void session_manager::on_progress(std::uint64_t ticket, const progress& report) {
  if (const auto [session, call] = find_call(ticket); session) session->on_progress(*call, report);
}

void session_manager::on_notification(std::uint64_t client, std::uint64_t ticket,
                                      const std::string& method, const json_text& params) {
  const auto found = clients_.find(client);
  if (const auto session = found != clients_.end() ? found->second.lock() : nullptr)
    session->on_notification(find_call(ticket).second.get(), method, params);
}

void session_manager::on_question(std::uint64_t ticket, upstream_question question) {
  if (const auto [session, call] = find_call(ticket); session)
    session->on_question(call, std::move(question));
}

void session_manager::on_question_withdrawn(std::uint64_t ticket, std::uint64_t question) {
  if (const auto [session, call] = find_call(ticket); session)
    session->on_question_withdrawn(*call, question);
}

}  // namespace troupe::serving
