#include "services/gateway/sessions/server_listing_cache.hpp"

#include <algorithm>

#include "protocol/text/text.hpp"

namespace troupe::serving {

bool server_listing_cache::startup_barrier::wait(task then) {
  if (passed) return then(), false;
  waiting.push_back(std::move(then));
  return waiting.size() == 1;
}

void server_listing_cache::startup_barrier::pass() {
  passed = true;
  for (const auto& then : std::exchange(waiting, {})) then();
}

bool server_listing_cache::on_status(const server_info& info) {
  if (info.status == server_status::removed) {
    if (const auto gone = servers_.extract(info.name)) end_load(gone.mapped());
    edit_lists().erase(info.name);
    release_list_waiters();
    return false;
  }
  auto& server = servers_[info.name];
  server.info = info;
  if (info.status == server_status::disabled || info.status == server_status::untrusted)
    edit_lists().erase(info.name);
  // The client has moved to a copy that is yet to start, which is no restart.
  if (info.status == server_status::idle) {
    server.was_connected = false;
    server.stale = true;
  }
  if (info.status != server_status::connected) return false;
  server.stale = true;
  return std::exchange(server.was_connected, true);
}

void server_listing_cache::on_list_changed(const list_change& change) {
  const auto found = servers_.find(change.server);
  if (change.list == list_kind::tools || found == servers_.end()) return;
  found->second.stale = true;
  // The lists of a server that is not connected change only by going away.
  if (found->second.info.status != server_status::connected) edit_lists().erase(change.server);
}

protocol::server_lists& server_listing_cache::edit_lists() {
  resources_.reset();
  prompts_.reset();
  return lists_;
}

const protocol::resource_map& server_listing_cache::resources(const protocol::client_view& view) {
  if (!resources_ || mapped_tools_.lock() != view.tools) {
    resources_.emplace(*view.tools, lists_);
    mapped_tools_ = view.tools;
  }
  return *resources_;
}

std::optional<protocol::server_item> server_listing_cache::find_prompt(
    const protocol::client_view& view, const std::string& name) {
  protocol::server_item origin{std::string{view.only_server}, name};
  if (origin.server.empty()) {
    if (!prompts_ || withheld_from_prompts_ != view.withheld) {
      prompts_ = view.index_prompts(lists_);
      withheld_from_prompts_ = view.withheld;
    }
    const auto found = prompts_->find(name);
    if (found == prompts_->end()) return {};
    origin = found->second;
  }
  if (!view.may_use(origin.server, origin.name)) return {};
  return origin;
}

std::optional<error> server_listing_cache::failure_of(const std::string& server) const {
  if (routes_) {
    const auto route = routes_->find(server);
    if (route == routes_->end())
      return error{errc::unknown_server,
                   "there is no server \"" + protocol::escape_line(server) + '"'};
    if (route->second.refusal) return route->second.refusal;
  }
  const auto found = servers_.find(server);
  if (found == servers_.end() || found->second.info.status == server_status::connected) return {};
  return found->second.info.error;
}

std::vector<std::string> server_listing_cache::servers_without_login() const {
  std::vector<std::string> names;
  for (const auto& [name, known] : servers_)
    if (known.info.status == server_status::needs_auth && known.info.tool_count == 0)
      names.push_back(name);
  return names;
}

std::string_view server_listing_cache::revision_of(const std::string& server) const {
  const auto found = servers_.find(server);
  return found != servers_.end() ? found->second.info.protocol_version : std::string_view{};
}

void server_listing_cache::after_startup_window(task then) {
  if (window_.wait(std::move(then))) runtime_.await_ready({}, [this] { window_.pass(); });
}

void server_listing_cache::when_started(const std::string& server, task then) {
  if (!start_deadline_)
    start_deadline_ =
        protocol::expiry(std::chrono::steady_clock::now(), context_.settings.list_wait);
  if (started_[server].wait(std::move(then))) await_start(server, !server.empty());
}

void server_listing_cache::note_statuses(const result<std::vector<server_info>>& all) {
  if (!all) return;
  for (const auto& info : *all)
    if (info.status != server_status::removed) servers_[info.name].info = info;
}

/// A server that is served alone is started for its tools, even if the host leaves it idle.
void server_listing_cache::await_start(const std::string& server, bool may_connect) {
  const auto on_servers_listed = [this, server,
                                  may_connect](const result<std::vector<server_info>>& all) {
    note_statuses(all);
    const auto found = servers_.find(server);
    if (!may_connect || found == servers_.end() || found->second.info.tool_count > 0 ||
        found->second.info.tools_cached || found->second.info.status != server_status::idle)
      return started_[server].pass();
    runtime_.connect(server);
    await_start(server, false);
  };
  runtime_.await_ready(ready_options{server, context_.settings.list_wait, false, true},
                       [this, on_servers_listed] { runtime_.list_servers(on_servers_listed); });
}

void server_listing_cache::when_settled(const std::string& server, task then) {
  // Codex gives up on a server after 30 s, and so would lose the servers that have started.
  constexpr std::chrono::seconds longest_wait{25};
  const auto wait = context_.settings.list_wait;
  if (wait != gateway_settings{}.list_wait) return when_started(server, std::move(then));
  const auto end = std::chrono::steady_clock::now() + longest_wait;
  when_started(server, [this, server, end, then = std::move(then)] {
    const bool is_starting = std::ranges::any_of(servers_, [](const auto& known) {
      return known.second.info.status == server_status::connecting;
    });
    if (!is_starting) return then();
    const auto left = std::chrono::ceil<milliseconds>(end - std::chrono::steady_clock::now());
    runtime_.await_ready(ready_options{server, left, false, true}, then);
  });
}

std::map<std::string, error> server_listing_cache::missing_lists(list_kind kind) const {
  std::map<std::string, error> missing;
  for (const auto& [name, known] : servers_)
    if (const auto found = known.failures.find(kind); found != known.failures.end())
      missing.emplace(name, found->second);
  return missing;
}

void server_listing_cache::when_listed(const std::string& server, task then) {
  when_started(server, [this, server, then = std::move(then)] {
    const auto deadline =
        protocol::expiry(std::chrono::steady_clock::now(), context_.settings.list_wait);
    for (auto& [name, known] : servers_) {
      if (!known.stale || known.loading || (!server.empty() && name != server)) continue;
      const auto status = known.info.status;
      if (status == server_status::connected ||
          (status == server_status::idle && (name == server || known.info.tools_cached)))
        known.deadline = deadline;
      else if (status == server_status::connecting)
        known.deadline = start_deadline_.value();
      else
        continue;
      load(name, known);
    }
    list_waiters_.emplace_back(server, then);
    // A request that joins others must not cost a look at each of them.
    const auto until = deadline_for(server);
    if (list_waiters_.size() == 1 || until < timer_.due()) release_list_waiters();
  });
}

void server_listing_cache::load(const std::string& name, known_server& server) {
  server.stale = false;
  server.loading = true;
  loads_.insert(server.deadline);
  runtime_.fetch_lists(name, [this, name](const result<std::vector<actors::server_list>>& fetched) {
    const auto found = servers_.find(name);
    if (found == servers_.end()) return;
    auto& known = found->second;
    end_load(known);
    known.failures.clear();
    for (const auto& list : fetched.value_or({})) {
      edit_lists()[name].at(static_cast<std::size_t>(list.kind)) = list.items;
      if (list.failure && (!list.items || list.failure->code == errc::limit))
        known.failures.emplace(list.kind, *list.failure);
    }
    const bool awaited =
        !list_waiters_.empty() && std::chrono::steady_clock::now() < known.deadline;
    if (fetched && known.stale && awaited) return load(name, known);
    release_list_waiters();
  });
}

void server_listing_cache::end_load(known_server& server) {
  if (std::exchange(server.loading, false)) loads_.erase(loads_.find(server.deadline));
}

/// Until when a request for that server's lists waits. Long past if they are not loading.
protocol::time_point server_listing_cache::deadline_for(const std::string& server) const {
  if (server.empty()) return loads_.empty() ? protocol::time_point{} : *loads_.rbegin();
  const auto found = servers_.find(server);
  return found != servers_.end() && found->second.loading ? found->second.deadline
                                                          : protocol::time_point{};
}

void server_listing_cache::release_list_waiters() {
  const auto now = std::chrono::steady_clock::now();
  auto next = protocol::never;
  for (auto& [server, then] : std::exchange(list_waiters_, {})) {
    const auto until = deadline_for(server);
    if (until <= now) {
      then();
      continue;
    }
    next = std::min(next, until);
    list_waiters_.emplace_back(server, std::move(then));
  }
  if (next != protocol::never)
    timer_.set(next, [this] { release_list_waiters(); });
  else if (list_waiters_.empty())
    timer_.cancel();
}

server_status server_listing_cache::status_of(const std::string& server) const {
  const auto found = servers_.find(server);
  return found != servers_.end() ? found->second.info.status : server_status::idle;
}

void server_listing_cache::await_start_up() {
  runtime_.await_ready(ready_options{.wait_for_retries = false}, [this] {
    runtime_.list_servers([this](const result<std::vector<server_info>>& all) {
      note_statuses(all);
      has_started_up_ = true;
    });
  });
}

std::string_view server_listing_cache::why_not_ready() const {
  if (!has_started_up_ || !routes_) return "starting";
  bool has_usable = false;
  for (const auto& [name, route] : *routes_) {
    const auto status = status_of(name);
    // People bring their own logins.
    const bool awaits_people = status == server_status::needs_auth && context_.settings.oidc &&
                               context_.logins && runtime_.personal_servers()->contains(name);
    const bool is_usable = !route.refusal && (status == server_status::connected ||
                                              status == server_status::idle || awaits_people);
    if (route.required && !is_usable) return "a required server is not usable";
    has_usable = has_usable || is_usable;
  }
  return has_usable ? "" : "no server is usable";
}

void server_listing_cache::write_metrics(protocol::metrics_writer& out) const {
  using protocol::metrics_writer;
  if (!routes_) return;
  out.family("server_status", "gauge", "1 for the status that each server has.");
  for (const auto& [name, route] : *routes_)
    out.sample(metrics_writer::label("server", name) + ',' +
                   metrics_writer::label("status", to_string(status_of(name))),
               1);
  out.family("server_change_failed", "gauge",
             "1 while a server keeps its earlier entry because the changed one has failed.");
  for (const auto& [name, route] : *routes_)
    out.sample(metrics_writer::label("server", name), route.change_failed ? 1 : 0);
}

}  // namespace troupe::serving
