#include "services/gateway/sessions/client_session.hpp"

#include "protocol/gateway/translate.hpp"
#include "transports/os/random_secret.hpp"

namespace troupe::serving {
namespace {

protocol::json_view capabilities_in(const protocol::incoming_message& request) {
  const auto declared = request.rpc.method.is("initialize")
                            ? request.rpc.params["capabilities"]
                            : request.params.meta[protocol::meta_key::client_capabilities];
  // The session refuses such a request.
  return protocol::check_capabilities(declared) ? protocol::json_view{} : declared;
}

}  // namespace

client_session::client_session(session_manager& owner, std::uint64_t id, client_setup client,
                               session_options options, std::weak_ptr<server_transport> transport)
    : manager_(owner),
      id_(id),
      client_(std::move(client)),
      options_(options),
      sees_hidden_(client_.stateless || !owner.context().settings.hide_new_tools),
      transport_(std::move(transport)),
      session_({.name = client_.server.empty() ? "troupe" : client_.server,
                .version = std::string{version()},
                .mint_secret = transports::random_secret,
                .limits = owner.context().limits,
                .max_parked_time = parked_call_time,
                .server_state_prefix = protocol::server_state_prefix,
                .make_call = protocol::make_call_record<gateway_call>,
                .is_transparent = !client_.server.empty()}),
      parked_timer_(owner.context().io),
      roots_timer_(owner.context().io),
      changes_timer_(owner.context().io) {}

client_session::~client_session() {
  for (const auto& call : session_.open_calls())
    if (const auto ticket = static_cast<gateway_call&>(*call).ticket; ticket != 0)
      manager_.runtime().cancel(caller(), ticket);
  subscription_changes changes;
  for (const auto& [resource, uris] : followed_) changes.removed.push_back(resource);
  manager_.follow(changes);
  if (scope_) scope_->close();
  manager_.leave(id_);
}

void client_session::receive(const protocol::incoming_message& message, tool_match tool) {
  if (!held_.empty()) {
    held_.push_back(message);
    if (held_.size() > manager_.context().limits.pending_calls) step([&] { release_held(); });
    return;
  }
  const auto method = message.rpc.method;
  if (!registration_ &&
      (!client_.stateless || method.is("subscriptions/listen") || manager_.is_registration_due()))
    registration_ = manager_.runtime().register_client();
  const bool is_handshake = method.is("initialize") || method.is("server/discover");
  const bool is_first = !has_met_client_ && message.rpc.is_request() && !method.is("ping");
  if (is_first) meet_client(message);
  const bool declares = is_first && options_.declares_capabilities;
  if (!is_handshake && !declares) return step([&] { dispatch(message, std::move(tool)); });
  held_.push_back(message);
  if (!declares) return await_servers(true);
  manager_.runtime().declare_capabilities(
      client_.server,
      protocol::capabilities_to_relay(capabilities_in(message), !client_.server.empty()),
      later([this, is_handshake] { await_servers(is_handshake); }));
}

void client_session::meet_client(const protocol::incoming_message& first) {
  constexpr std::size_t longest_name = 64;
  has_met_client_ = true;
  shows_apps_ = capabilities_in(first)["extensions"][protocol::extension::apps].is_object();
  // Over HTTP every modern request is a client of its own, and only a list needs the name.
  if (client_.stateless && !first.rpc.method.is("tools/list")) return;
  const auto info = first.rpc.method.is("initialize")
                        ? first.rpc.params["clientInfo"]
                        : first.params.meta[protocol::meta_key::client_info];
  client_name_ = info["name"].string().value_or("").substr(0, longest_name);
  if (const auto& report = manager_.context().on_client_named) report(client_name_);
}

/// MCP has no way for a legacy client to say whether it heeds `list_changed`, so on stdio only
/// those count that are known to. A gateway over HTTP has mostly started before its clients come.
bool client_session::hears_of_changes() const {
  if (client_name_.starts_with("codex")) return false;
  return client_.who->remote || session_.has_open_listen() || client_name_ == "claude-code" ||
         client_name_ == "opencode";
}

void client_session::dispatch(const protocol::incoming_message& message, tool_match tool) {
  const auto method = message.rpc.method;
  if (method.is("notifications/roots/list_changed")) knows_roots_ = false;
  if ((method.is("resources/subscribe") || method.is("resources/unsubscribe")) &&
      !std::exchange(subscribing_, true))
    manager_.context().io.post(later([this] { subscribing_ = false; }));
  if (auto* call = static_cast<gateway_call*>(session_.receive(message))) {
    call->known_tool = std::move(tool.target);
    if (const auto transport = transport_.lock()) call->origin = transport->origin();
  } else if (message.rpc.is_notification() && !client_.server.empty() &&
             protocol::is_own_method(method)) {
    forward_own_notification(message);
  }
}

void client_session::await_servers(bool is_handshake) {
  // A modern client may begin with any request, and each result names the one server.
  if (!is_handshake && client_.server.empty()) return release_held();
  // For a client of all servers, one slow server must not hold up the handshake.
  auto release = later([this] { release_held(); });
  if (client_.server.empty())
    manager_.directory().after_startup_window(std::move(release));
  else
    manager_.directory().when_started(client_.server, std::move(release));
}

void client_session::release_held() {
  const auto offer = view();
  session_.set_instructions(offer.instructions());
  if (const auto* only = offer.only_offer(); only != nullptr && offer.reaches(client_.server))
    session_.set_identity(only->identity);
  for (const auto& message : std::exchange(held_, {})) dispatch(message, {});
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

void client_session::handle_output() {
  if (std::exchange(handling_output_, true)) return;
  const auto transport = transport_.lock();
  do {
    output_ = session_.take(std::move(output_));
    if (!subscribing_) update_subscriptions();
    for (auto& event : output_.events) std::visit([this](auto& known) { handle(known); }, event);
    if (transport)
      for (auto& message : output_.messages) transport->deliver(std::move(message));
  } while (!output_.empty());
  handling_output_ = false;
  parked_timer_.set(session_.deadline(), [this] { step([] {}); });
  if (!closed_ || !transport) return;
  transport_.reset();
  transport->on_closed();
}

server_listing_cache::task client_session::later(std::function<void()> change) {
  return [weak = weak_from_this(), change = std::move(change)] {
    if (const auto self = weak.lock(); self && !self->closed_) self->step(change);
  };
}

bool client_session::congested() const {
  const auto transport = transport_.lock();
  return !transport || transport->congested();
}

const scope& client_session::caller() {
  if (client_.stateless) return manager_.served();
  if (!scope_) scope_ = manager_.served().open_child("gateway/" + std::to_string(id_));
  return *scope_;
}

protocol::client_view client_session::view() {
  auto [tools, sight] =
      manager_.runtime().tool_view_of(sees_hidden_ ? manager_.served() : caller());
  // Without a workspace of their own, a person would see what the gateway's own login sees.
  const bool lacks_own_logins = !client_.who->person.empty() && !has_own_logins();
  return {std::move(tools),   std::move(sight),
          client_.who->allow, client_.server,
          sees_hidden_,       shows_apps_,
          takes_aliases(),    lacks_own_logins ? manager_.runtime().personal_servers() : nullptr};
}

tool_match client_session::find_tool(const std::string& name) {
  const auto offer = view();
  const auto* item = offer.find_tool(name);
  if (item == nullptr) return {};
  const auto& definition = offer.tools->tool_of(*item).definition;
  return {protocol::slice(definition, protocol::json_view{definition}["inputSchema"]),
          offer.origin_of(*item)};
}

}  // namespace troupe::serving
