#include "services/chat/backend/toolset.hpp"

#include <atomic>

#include "protocol/http/url.hpp"
#include "services/host/runtime/runtime.hpp"
#include "transports/os/random_secret.hpp"

namespace troupe::services {
namespace {

actors::client_identity identity_of(const chat_info& chat, const std::string& started_by) {
  auto identity = actors::client_named(actors::client_kind::chat, chat.id);
  identity.login_owner = actors::login_owner_named(started_by);
  return identity;
}

/// Starts a workspace for the chat under the supervisor of `owner`.
std::shared_ptr<runtime> start_chat_tenant(runtime& owner, const actors::client_identity& chat,
                                           config configuration) {
  // These numbers start far above those of the daemon's clients.
  static std::atomic<std::uint64_t> last_client{1'000'000'000};
  actors::tenant_info terms{++last_client, chat};
  return runtime::start_tenant(owner, std::move(terms), std::move(configuration), {});
}

void apply_to(runtime& tenant, const config& next) {
  tenant.await<void>(tenant.workspace(), actors::configure{std::make_shared<config>(next)});
}

result<std::vector<server_config>> usable_entries(runtime& source) {
  const auto all =
      source.await<std::vector<server_info>>(source.workspace(), actors::list_servers{});
  if (!all) return all.error();
  std::vector<server_config> entries;
  for (const auto& info : *all) {
    if (info.status == server_status::disabled || info.status == server_status::untrusted ||
        info.status == server_status::removed)
      continue;
    if (info.transport != transport_kind::in_process) {
      entries.push_back({.name = info.name});
    } else if (auto found = source.await<server_details>(source.workspace(),
                                                         actors::describe_server{info.name})) {
      entries.emplace_back(std::move(found->config)).share = share_mode::session;
    }
  }
  return entries;
}

}  // namespace

/// A scope of one workspace, and the gateway to it.
class chat_toolset::endpoint {
 public:
  endpoint(const std::shared_ptr<runtime>& workspace, bool owns, const chat_info& chat,
           const actors::client_identity& identity, const gateway_options& options)
      : tools(scope::impl::make(
            workspace, workspace->open_scope(workspace->main_scope().get(), "chat-" + chat.id,
                                             {chat.options.allow, chat.options.deny}, identity))),
        http_gateway(std::in_place, tools, options),
        owned_(owns ? workspace : nullptr) {}

  ~endpoint() {
    http_gateway.reset();
    tools.close();
    if (owned_) owned_->finish();
  }

  void apply(const config& next) { apply_to(*owned_, next); }

  /// Applies the limits of the host's main scope to this workspace, which has its own main scope.
  void copy_scope_limits(runtime& host) {
    for (auto& limit : host.limits_of(*host.main_scope()))
      owned_->open_scope(owned_->main_scope().get(), tools.name(), std::move(limit));
  }

  const scope tools;
  std::optional<gateway> http_gateway;
  std::string url;

 private:
  const std::shared_ptr<runtime> owned_;
};

chat_toolset::chat_toolset(const std::shared_ptr<runtime>& owner, chat_info chat,
                           const std::string& started_by, std::optional<config> own_project,
                           call_sink on_call, serving::elicitation_handler on_elicitation)
    : chat_(std::move(chat)),
      identity_(identity_of(chat_, started_by)),
      on_call_(std::move(on_call)),
      on_elicitation_(std::move(on_elicitation)),
      token_(transports::random_secret()),
      owns_source_(own_project.has_value()),
      source_(own_project ? start_chat_tenant(*owner, identity_, std::move(*own_project)) : owner) {
}

chat_toolset::~chat_toolset() {
  instances_.reset();
  supervised_.reset();
  if (owns_source_) source_->finish();
}

result<bool> chat_toolset::refresh(const config& configuration,
                                   const std::vector<server_config>& offered) {
  // The configuration is applied every time, because trust can change while no file does.
  if (owns_source_) apply_to(*source_, configuration);
  auto entries = usable_entries(*source_);
  if (!entries) return entries.error();
  for (const auto& entry : offered)
    if (std::ranges::count(*entries, entry.name, &server_config::name) == 0)
      entries->emplace_back(entry).share = share_mode::session;
  if (instances_) instances_->copy_scope_limits(*source_);
  if (entries_ == *entries) return false;
  std::vector<server_config> local;
  std::vector<server_config> others;
  for (const auto& entry : *entries)
    (entry.transport == transport_kind::in_process ? local : others).push_back(entry);
  entries_.reset();
  servers_.clear();
  auto done = configure_endpoint(supervised_, others, configuration);
  if (done) done = configure_endpoint(instances_, local, configuration);
  if (!done) return done.error();
  entries_ = std::move(*entries);
  return true;
}

result<void> chat_toolset::configure_endpoint(std::unique_ptr<endpoint>& part,
                                              const std::vector<server_config>& entries,
                                              const config& configuration) {
  // Instances whose definition is unchanged keep their state.
  const config own{entries, configuration.settings, configuration.project_dir,
                   configuration.environment};
  const bool is_local = &part == &instances_;
  if (part && is_local) part->apply(own);
  if (entries.empty() && !part) return {};
  access_token key{token_, "chat-" + chat_.id, std::vector<std::string>{}};
  for (const auto& entry : entries) key.allow.push_back(entry.name + "__*");
  const http_access access{std::vector{std::move(key)}};
  if (part) {
    if (auto changed = part->http_gateway->set_access(access); !changed) return changed;
  } else {
    gateway_options options{{}, configuration.settings.limits, on_call_};
    // An engine that lost its session would lose its tools.
    options.settings.session_timeout = {};
    options.settings.list_wait = configuration.settings.gateway.list_wait;
    auto made =
        std::make_unique<endpoint>(is_local ? start_chat_tenant(*source_, identity_, own) : source_,
                                   is_local, chat_, identity_, options);
    if (is_local) made->copy_scope_limits(*source_);
    gateway_access::answer_elicitations(*made->http_gateway, on_elicitation_);
    auto url = made->http_gateway->listen("127.0.0.1:0", access);
    if (!url) return url.error();
    made->url = std::move(*url);
    part = std::move(made);
  }
  for (const auto& entry : entries)
    servers_.push_back(
        {entry.name, part->tools, part->url + '/' + protocol::percent_encode(entry.name)});
  return {};
}

}  // namespace troupe::services
