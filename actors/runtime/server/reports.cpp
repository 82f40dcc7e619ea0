// What the server actor tells its workspaces: status, lists, events and finished errands.

#include "actors/runtime/server/state.hpp"
#include "protocol/text/text.hpp"

namespace troupe::actors {

void server_state::on_missed_notifications() {
  calls_.forget_reads();
}

void server_state::on_tools_announced() {
  tools_.on_announced(calls_.any_tool_call_running());
  announced_load_ = connection_->session().list(list_kind::tools).requested() + 1;
}

void server_state::on_list_started(list_kind kind) {
  if (kind == list_kind::tools) tools_.on_list_started();
}

void server_state::on_list_ended(list_kind kind, result<protocol::list_items> items) {
  const bool first = kind == list_kind::tools && facts_.status != server_status::connected;
  if (!items && !first) log(log_level::warning, items.error().message + "; keeping the old list");
  list_waiters_.on_list_ended(kind,
                              items ? std::nullopt : std::optional{cache_.redact(items.error())});
  if (kind == list_kind::tools) {
    if (pending_failure_) return;
    const auto before = tools_.offer();
    if (items) take_tools(std::move(*items), instructions_, false);
    // What one client's writes have changed is not for the next.
    if (items && !facts_.owner && (first || tools_.offer() != before)) cache_.save(*tools_.offer());
    if (first) on_first_tools(items);
    return calls_.release(connection_->session().list(kind).served(), now());
  }
  auto& kept = facts_.lists.at(static_cast<std::size_t>(kind));
  if (items && (kept ? *kept != *items : !items->empty())) {
    kept = std::make_shared<protocol::list_items>(std::move(*items));
    facts_changed_ = true;
  }
  if (items) facts_changed_ = facts_.known_lists.insert(kind).second || facts_changed_;
  if (items) cache_.save(kind, kept, facts_.owner.has_value());
  if (kind != list_kind::resources) return;
  calls_.forget_reads();
  follow_resources();
}

void server_state::take_tools(protocol::list_items definitions, const std::string& instructions,
                              bool cached) {
  for (const auto& warning :
       tools_.on_listed(std::move(definitions), instructions, setup_.spec->entry, cached))
    log(log_level::warning, warning);
  facts_changed_ = facts_changed_ || facts_.offer != tools_.offer();
  facts_.offer = tools_.offer();
}

void server_state::follow_resources() {
  if (!connection_ || !connection_->session().established()) return;
  auto& session = connection_->session();
  const auto& listed = facts_.lists.at(static_cast<std::size_t>(list_kind::resources));
  std::set<std::string> uris;
  if (rules_.resource_notifications && listed)
    for (const auto& definition : *listed)
      if (auto uri = protocol::json_view{definition}["uri"].string()) uris.insert(std::move(*uri));
  for (const auto& [follower, wanted] : followers_) uris.insert(wanted.begin(), wanted.end());
  if (uris == session.followed_resources()) return;
  session.follow_resources(std::move(uris));
  const auto& followed = session.followed_resources();
  facts_.subscriptions =
      std::make_shared<std::vector<std::string>>(followed.begin(), followed.end());
  facts_changed_ = true;
}

void server_state::on_notification(std::string method, json_text params) {
  if (method.starts_with("notifications/resources/")) calls_.forget_reads();
  if (method == "notifications/message") pass_on_log(params);
  pending_events_.emplace_back(notification{{}, std::move(method), std::move(params)});
}

void server_state::on_resource_updated(std::string uri) {
  pending_events_.emplace_back(resource_update{{}, std::move(uri)});
}

void server_state::on_unparsed_output(std::string_view text) {
  constexpr std::size_t lines_logged = 10;
  constexpr std::size_t bytes_logged = 200;
  if (++unparsed_lines_ > lines_logged) return;
  // A word that is cut short could be most of a secret, and would not be recognised.
  if (text.size() > bytes_logged) text = text.substr(0, text.find_last_of(" \"", bytes_logged) + 1);
  log(log_level::info, (is_remote() ? "ignored: " : "ignored on stdout: ") + std::string{text});
}

void server_state::log(log_level level, std::string_view message) {
  pending_events_.emplace_back(
      log_record{level, {}, protocol::escape_line(cache_.redact(message))});
}

void server_state::on(flow_credit& returned) {
  if (returned.attempt != attempt_) return;
  connection_->transport().acknowledge(returned.cost);
  unreturned_credit_ -= returned.cost;
  if (liveness_.is_silent()) liveness_ = {};
}

void server_state::on(server_command& task) {
  if (postpone(task)) return;
  result<std::string> outcome;
  if (task.is_start()) {
    const bool is_lazy =
        setup_.spec->entry.lazy || task.kind == server_command_kind::start_if_uncached;
    const bool can_wait = is_lazy && tools_.offer()->cached;
    if (facts_.status == server_status::idle && !can_wait) want_connection();
  } else if (task.kind == server_command_kind::read_log) {
    outcome = cache_.log_with(connection_ ? connection_->transport().diagnostics() : "");
  } else if (facts_.status == server_status::connected) {
    return list_waiters_.add(task.ticket, task.lists,
                             task.kind == server_command_kind::refresh_lists,
                             connection_->session(), now());
  } else {
    outcome = facts_.failure.value_or(error{errc::unreachable, "is not connected"});
  }
  send_reports();
  send(setup_.supervisor, server_commands_done{0, {task.ticket}, std::move(outcome)});
}

void server_state::on(plan::release& order) {
  if (postpone(order)) return;
  send_reports();
  send(setup_.supervisor,
       server_commands_done{0, std::move(order.tickets),
                            order.failure ? result<std::string>{*order.failure} : std::string{}});
}

void server_state::answer_list_waiters(const list_waiters::finished& done) {
  for (const auto& [ticket, failure] : done)
    send(
        setup_.supervisor,
        server_commands_done{0, {ticket}, failure ? result<std::string>{*failure} : std::string{}});
}

void server_state::set_status(server_status status, std::optional<error> failure) {
  facts_.status = status;
  facts_.failure = std::move(failure);
  facts_.timed_out = facts_.timed_out && status == server_status::reconnecting;
  // At once, so that no status is skipped.
  facts_changed_ = false;
  send(setup_.supervisor, server_report{0, self(), facts_});
}

/// The report goes first: whoever hears of an event or an server_command then sees the lists behind
/// it.
void server_state::send_reports() {
  if (!is_ready()) return;
  if (facts_changed_) set_status(facts_.status, facts_.failure);
  if (!pending_events_.empty())
    send(setup_.supervisor,
         server_events{0, std::exchange(pending_events_, {}), std::exchange(credit_, {})});
  if (connection_) answer_list_waiters(list_waiters_.take_finished(connection_->session()));
}

}  // namespace troupe::actors
