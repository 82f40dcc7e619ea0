#include "services/gateway/sessions/client_session.hpp"

#include <algorithm>

#include "protocol/gateway/resource_map.hpp"
#include "protocol/gateway/translate.hpp"
#include "transports/os/random_secret.hpp"

namespace troupe::serving {

client_session::client_session(session_manager& owner, std::uint64_t id, client_setup client,
                               session_options terms, std::weak_ptr<session_sink> sink)
    : manager_(owner),
      id_(id),
      client_(std::move(client)),
      options_(terms),
      sees_hidden_(client_.stateless || !owner.context().settings.hide_new_tools),
      sink_(std::move(sink)),
      session_({.name = client_.server.empty() ? "troupe" : client_.server,
                .version = std::string{version()},
                .mint_secret = transports::random_secret,
                .limits = owner.context().limits,
                .max_parked_time = parked_call_time,
                .server_state_prefix = protocol::server_state_prefix}),
      parked_timer_(owner.context().io),
      changes_timer_(owner.context().io),
      roots_timer_(owner.context().io) {}

client_session::~client_session() {
  for (const auto& [id, call] : calls_)
    if (call.ticket != 0) manager_.runtime().cancel(caller(), call.ticket);
  subscribed_.clear();
  follow_subscribed();
  if (scope_) scope_->close();
  manager_.leave(id_);
}

void client_session::receive(const protocol::frame& input) {
  if (!held_.empty()) {
    held_.push_back(input);
    if (held_.size() > manager_.context().limits.pending_calls) step([&] { release_held(); });
    return;
  }
  const auto method = protocol::json_view{input.text}["method"];
  if (!registration_ &&
      (!client_.stateless || method.is("subscriptions/listen") || manager_.is_registration_due()))
    registration_ = manager_.runtime().register_client();
  if (method.is("notifications/roots/list_changed")) knows_roots_ = false;
  // A burst of these costs one update.
  if ((method.is("resources/subscribe") || method.is("resources/unsubscribe")) &&
      !std::exchange(subscribing_, true))
    manager_.context().io.post(later([this] { subscribing_ = false; }));
  if (!method.is("initialize") && !method.is("server/discover"))
    return step([&] { session_.receive(input); });
  held_.push_back(input);
  // With all servers, one that is slow must not hold up the handshake.
  auto release = later([this] { release_held(); });
  if (client_.server.empty())
    manager_.directory().after_startup_window(std::move(release));
  else
    manager_.directory().when_started(client_.server, std::move(release));
}

void client_session::release_held() {
  session_.set_instructions(view().instructions());
  for (const auto& frame : std::exchange(held_, {})) session_.receive(frame);
  if (input_ended_) session_.end_input();
}

void client_session::end_input() {
  input_ended_ = true;
  if (held_.empty()) step([&] { session_.end_input(); });
}

void client_session::close() {
  if (std::exchange(closed_, true)) return;
  step([&] {
    if (!held_.empty()) release_held();
    session_.close();
  });
}

void client_session::pump() {
  if (std::exchange(pumping_, true)) return;
  const auto sink = sink_.lock();
  for (bool more = true; more;) {
    auto [messages, events] = session_.take();
    if (!subscribing_) update_subscriptions();
    more = !messages.empty() || !events.empty();
    for (auto& event : events) std::visit([this](auto& known) { act(known); }, event);
    if (sink)
      for (auto& message : messages) sink->deliver(std::move(message));
  }
  pumping_ = false;
  if (const auto due = session_.deadline(); due != protocol::never)
    parked_timer_.set(due, [this] { step([] {}); });
  else
    parked_timer_.cancel();
  if (!closed_ || !sink) return;
  sink_.reset();
  sink->on_closed();
}

server_directory::task client_session::later(std::function<void()> change) {
  return [weak = weak_from_this(), change = std::move(change)] {
    if (const auto self = weak.lock(); self && !self->closed_) self->step(change);
  };
}

bool client_session::congested() const {
  const auto sink = sink_.lock();
  return !sink || sink->congested();
}

const scope& client_session::caller() {
  if (client_.stateless) return manager_.served();
  if (!scope_) scope_ = manager_.served().open_child("gateway/" + std::to_string(id_));
  return *scope_;
}

protocol::client_view client_session::view() {
  auto [tools, sight] =
      manager_.runtime().tool_view_of(sees_hidden_ ? manager_.served() : caller());
  return {std::move(tools), std::move(sight), client_.who->allow, client_.server, sees_hidden_};
}

json_text client_session::input_schema(const std::string& tool) {
  const auto offer = view();
  const auto* item = offer.find_tool(tool);
  if (item == nullptr) return {};
  const auto& definition = offer.tools->tool_of(*item).definition;
  return protocol::slice(definition, protocol::json_view{definition}["inputSchema"]);
}

// -- what servers say outside a call --------------------------------------------------------------

/// A client that is behind hears of each thing once a second, so that a flood cannot fill its
/// queue.
void client_session::on_server_changes(const server_changes& changes) {
  constexpr std::chrono::seconds pause{1};
  if (!congested()) return notify(changes);
  const auto now = std::chrono::steady_clock::now();
  if (now >= quiet_until_) {
    quiet_until_ = now + pause;
    return notify(changes);
  }
  if (!gathered_) {
    gathered_.emplace();
    changes_timer_.set(quiet_until_, [this] { notify(*std::exchange(gathered_, {})); });
  }
  gathered_->restarted.insert(changes.restarted.begin(), changes.restarted.end());
  for (const auto& [list, servers] : changes.changed)
    gathered_->changed[list].insert(servers.begin(), servers.end());
  for (const auto& resource : changes.updated)
    if (followed_.contains(resource)) gathered_->updated.insert(resource);
}

void client_session::notify(const server_changes& changes) {
  if (closed_) return;
  step([&] {
    const auto offer = view();
    for (const auto& [list, servers] : changes.changed) {
      // A server that has lost its tools is out of reach, so this goes by the endpoint alone.
      if (!client_.server.empty() && !servers.contains(client_.server)) continue;
      session_.list_changed(list);
      if (list != protocol::served_list::resources) continue;
      std::set<std::string> uris;
      for (const auto& [uri, resource] : subscribed_) uris.insert(uri);
      if (!uris.empty()) route_subscriptions(uris);
    }
    for (const auto& resource : changes.updated)
      if (const auto found = followed_.find(resource); found != followed_.end())
        for (const auto& uri : found->second) session_.resource_updated(uri);
    for (const auto& server : changes.restarted)
      if (offer.reaches(server))
        session_.log_outside_call(
            static_cast<std::size_t>(severity::warning),
            protocol::json_string("server \"" + server + "\" was restarted and has lost its state"),
            R"("troupe")");
  });
}

void client_session::update_subscriptions() {
  const auto wanted = session_.take_subscribed_uris();
  if (!wanted) return;
  const auto& uris = *wanted;
  std::erase_if(subscribed_, [&](const auto& known) { return !uris.contains(known.first); });
  std::set<std::string> added;
  for (const auto& uri : uris)
    if (subscribed_.try_emplace(uri).second) added.insert(uri);
  added.empty() ? follow_subscribed() : route_subscriptions(added);
}

void client_session::route_subscriptions(const std::set<std::string>& uris) {
  const auto route = [this, uris] {
    const auto offer = view();
    const protocol::resource_map resources{offer, manager_.directory().lists()};
    for (const auto& uri : uris) {
      const auto found = subscribed_.find(uri);
      if (found == subscribed_.end()) continue;
      const auto owners = resources.owners(uri);
      found->second = owners.size() == 1 ? std::optional{owners.front()} : std::nullopt;
    }
    follow_subscribed();
  };
  // At once, so that a call which follows the subscription finds it in place.
  route();
  if (client_.server.empty()) manager_.directory().when_listed({}, later(route));
}

void client_session::follow_subscribed() {
  decltype(followed_) wanted;
  for (const auto& [uri, resource] : subscribed_)
    if (resource) wanted[*resource].insert(uri);
  std::set<protocol::server_item> added;
  std::set<protocol::server_item> removed;
  for (const auto& [resource, uris] : wanted)
    if (!followed_.contains(resource)) added.insert(resource);
  for (const auto& [resource, uris] : followed_)
    if (!wanted.contains(resource)) removed.insert(resource);
  followed_ = std::move(wanted);
  manager_.follow(added, removed);
}

}  // namespace troupe::serving
