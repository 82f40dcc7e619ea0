#include "services/gateway/relay/hub.hpp"

#include "services/gateway/relay/relay.hpp"
#include "protocol/gateway/translate.hpp"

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

hub::hub(gateway_context& context, scope served, audit_trail& audit, std::function<void()> on_empty)
    : context_(context),
      served_(std::move(served)),
      link_(runtime_link::open(served_, context.io, *this)),
      directory_(context, *link_),
      audit_(audit),
      on_empty_(std::move(on_empty)) {}

hub::~hub() {
  for (auto& [ticket, call] : calls_) conclude(call, to_string(errc::cancelled));
}

std::shared_ptr<conversation> hub::open(client_setup client, session_terms terms,
                                        std::weak_ptr<conversation_sink> sink) {
  const auto id = link_->next_number();
  auto made = std::make_shared<relay>(*this, id, std::move(client), terms, std::move(sink));
  clients_.emplace(id, made);
  return made;
}

bool hub::is_visit_due() {
  const auto now = std::chrono::steady_clock::now();
  if (now < next_visit_) return false;
  next_visit_ = now + std::chrono::seconds{1};
  return true;
}

void hub::leave(std::uint64_t id) {
  clients_.erase(id);
  if (clients_.empty() && on_empty_) on_empty_();
}

std::uint64_t hub::forward(const scope& caller, protocol::call_id call, std::string server,
                           protocol::call_request request, protocol::relay_terms terms,
                           call_record record) {
  const auto ticket = link_->next_number();
  calls_.emplace(ticket, forwarded_call{terms.client, call, std::move(record),
                                        std::chrono::steady_clock::now()});
  link_->call(caller, ticket, std::move(server), std::move(request), std::move(terms));
  return ticket;
}

void hub::audit(call_record record) {
  const auto& routes = directory_.routes();
  const auto counted_as = routes && routes->contains(record.server) ? record.server : std::string{};
  audit_.add(std::move(record), counted_as);
}

void hub::conclude(forwarded_call& call, std::string_view outcome) {
  call.record.outcome = outcome;
  call.record.duration = std::chrono::duration_cast<std::chrono::microseconds>(
      std::chrono::steady_clock::now() - call.started);
  audit(std::move(call.record));
}

void hub::follow(const std::set<protocol::owned_name>& added,
                 const std::set<protocol::owned_name>& removed) {
  std::set<std::string> changed;
  for (const auto& [server, uri] : added)
    if (++followers_[server][uri] == 1) changed.insert(server);
  for (const auto& [server, uri] : removed) {
    if (--followers_[server][uri] > 0) continue;
    followers_[server].erase(uri);
    changed.insert(server);
  }
  for (const auto& server : changed) {
    std::vector<std::string> uris;
    for (const auto& [uri, count] : followers_[server]) uris.push_back(uri);
    if (uris.empty()) followers_.erase(server);
    link_->follow(server, std::move(uris));
  }
}

void hub::on_events(const std::vector<actors::event>& events) {
  server_news news;
  for (const auto& happened : events) {
    if (const auto* info = std::get_if<server_info>(&happened)) {
      if (directory_.on_status(*info)) news.restarted.insert(info->name);
    } else if (const auto* change = std::get_if<list_change>(&happened)) {
      directory_.on_list_changed(*change);
      news.changed[change->list == list_kind::tools     ? protocol::served_list::tools
                   : change->list == list_kind::prompts ? protocol::served_list::prompts
                                                        : protocol::served_list::resources]
          .insert(change->server);
    } else if (const auto* update = std::get_if<resource_update>(&happened)) {
      news.updated.insert({update->server, update->uri});
    }
  }
  if (news.restarted.empty() && news.changed.empty() && news.updated.empty()) return;
  for (const auto& [id, client] : std::unordered_map{clients_})
    if (const auto alive = client.lock()) alive->on_news(news);
}

std::shared_ptr<relay> hub::find_client(std::uint64_t id) const {
  const auto found = clients_.find(id);
  return found != clients_.end() ? found->second.lock() : nullptr;
}

std::pair<std::shared_ptr<relay>, protocol::call_id> hub::caller_of(std::uint64_t ticket) const {
  const auto found = calls_.find(ticket);
  if (found == calls_.end()) return {};
  return {find_client(found->second.client), found->second.call};
}

void hub::on_progress(std::uint64_t ticket, const progress& report) {
  if (const auto [client, call] = caller_of(ticket); client) client->on_progress(call, report);
}

void hub::on_log(std::uint64_t client, std::uint64_t ticket, const json_text& params) {
  if (const auto alive = find_client(client)) alive->on_log(caller_of(ticket).second, params);
}

void hub::on_question(std::uint64_t ticket, upstream_question question) {
  if (const auto [client, call] = caller_of(ticket); client)
    client->on_question(call, std::move(question));
}

void hub::on_question_withdrawn(std::uint64_t ticket, std::uint64_t question) {
  if (const auto [client, call] = caller_of(ticket); client)
    client->on_question_withdrawn(call, question);
}

void hub::on_ended(std::uint64_t ticket, result<json_text> outcome) {
  auto ended = calls_.extract(ticket);
  auto& call = ended.mapped();
  const auto name = outcome_name(outcome);
  conclude(call, name);
  if (name == "input_required") outcome = protocol::with_marked_state(*outcome);
  if (const auto client = find_client(call.client)) client->on_ended(call.call, std::move(outcome));
}

}  // namespace troupe::serving
