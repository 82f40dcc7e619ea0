// What a server says outside its replies to calls: lists, notifications and stray output.

#include "actors/runtime/server/state.hpp"

namespace troupe::actors {
namespace {

/// A gateway's client learns of these in other ways, or has no use for them.
bool is_handled_by_troupe(std::string_view method) {
  constexpr std::string_view handled[] = {"notifications/progress",
                                          "notifications/cancelled",
                                          "notifications/resources/updated",
                                          "notifications/tools/list_changed",
                                          "notifications/prompts/list_changed",
                                          "notifications/resources/list_changed",
                                          "notifications/subscriptions/acknowledged",
                                          "notifications/tasks"};
  return std::ranges::count(handled, method) > 0;
}

}  // namespace

std::uint64_t server_state::reload_tools(bool only_if_stale) {
  const auto& list = session().list(list_kind::tools);
  if (only_if_stale ? list.is_stale(now()) : is_remote())
    session().refresh(list_kind::tools, now());
  const bool awaited =
      list.served() < list.requested() && (!only_if_stale || session().out().modern());
  return awaited ? list.requested() : 0;
}

/// Most servers give their list a lifetime of zero, which without the grace period would cost a
/// list for every call. No list is loaded during a call, since it could show every scope the tools
/// that this call adds for its own.
void server_state::reload_tools_if_long_stale() {
  constexpr std::chrono::seconds grace{30};
  if (session().established() && session().list(list_kind::tools).is_stale(now() - grace) &&
      !calls_.any_tool_call_running())
    session().refresh(list_kind::tools, now());
}

void server_state::on_tools_announced() {
  lists_.on_tools_announced(session(), calls_.any_tool_call_running());
}

void server_state::on_list_started(list_kind kind) {
  if (kind == list_kind::tools) lists_.on_tools_load_started();
}

void server_state::on_list_ended(list_kind kind, result<protocol::list_items> items) {
  // The first tool list completes the attempt to connect.
  const bool is_first = kind == list_kind::tools && facts().status != server_status::connected;
  if (!items && !is_first)
    reporter_.log(log_level::warning, items.error().message + "; keeping the old list");
  list_waiters_.on_list_ended(kind,
                              items ? std::nullopt : std::optional{cache_.redact(items.error())});
  if (kind == list_kind::tools) {
    if (attempt_.pending_failure) return;
    if (items) lists_.on_tools_loaded(std::move(*items), is_first);
    if (is_first && items) on_connected();
    if (is_first && !items) attempt_.pending_failure = items.error();
    return calls_.release(session().list(kind).served(), now());
  }
  if (items) lists_.on_list_loaded(kind, std::move(*items));
  if (kind != list_kind::resources) return;
  calls_.forget_reads();
  update_subscriptions();
}

void server_state::on(follow_uris& request) {
  const bool starts = request.starts && !request.uris.empty();
  lists_.set_follower(sender<gateway_actor>(), request);
  if (starts && facts().status == server_status::idle) want_connection();
  apply_subscription_changes();
}

void server_state::apply_subscription_changes() {
  if (!connection_ || !session().established()) return lists_.forget_changes();
  lists_.apply_changes(session(), rules_.resource_notifications, now());
}

void server_state::flush_subscription_changes() {
  if (!connection_ || !session().established()) return lists_.forget_changes();
  lists_.report_subscriptions(session());
}

void server_state::update_subscriptions() {
  if (connection_ && session().established())
    lists_.update_subscriptions(session(), rules_.resource_notifications);
}

void server_state::on_notification(std::string method, json_text params) {
  if (method.starts_with("notifications/resources/")) calls_.forget_reads();
  if (!is_handled_by_troupe(method)) {
    // Progress that came earlier must not be overtaken.
    calls_.flush_progress();
    questions_.forward_notification(method, params);
  }
  reporter_.add(notification{{}, std::move(method), std::move(params)});
}

void server_state::on_resource_updated(std::string uri) {
  reporter_.add(resource_update{{}, std::move(uri)});
}

void server_state::on_subscription_refused(const std::string& uri, const error& refusal) {
  reporter_.add(subscription_failure{{}, uri, cache_.redact(refusal)});
}

void server_state::on_unparsed_output(std::string_view text) {
  constexpr std::size_t lines_logged = 10;
  constexpr std::size_t bytes_logged = 200;
  if (++attempt_.unparsed_lines > lines_logged) return;
  // The cut falls between words, because most of a secret would not be recognised and masked.
  if (text.size() > bytes_logged) text = text.substr(0, text.find_last_of(" \"", bytes_logged) + 1);
  reporter_.log(log_level::info,
                (is_remote() ? "ignored: " : "ignored on stdout: ") + std::string{text});
}

void server_state::on(flow_credit& returned) {
  if (returned.attempt != attempt_.number) return;
  connection_->transport().acknowledge(returned.cost);
  reporter_.on_credit_returned(returned.cost);
  if (liveness_.is_silent()) liveness_ = {};
}

}  // namespace troupe::actors
