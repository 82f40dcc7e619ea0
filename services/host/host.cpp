#include <troupe/host.hpp>

#include <troupe/local_server.hpp>

#include "actors/caf/reactor_scheduler.hpp"
#include "actors/chat/interfaces.hpp"
#include "actors/runtime/spawn.hpp"
#include "config/defaults.hpp"
#include "config/paths.hpp"
#include "protocol/client/raw_request.hpp"
#include "protocol/json/writer.hpp"
#include "services/host/io_provider.hpp"
#include "services/host/lists.hpp"
#include "services/host/make_host.hpp"
#include "services/host/runtime/runtime.hpp"
#include "transports/os/descriptor_limit.hpp"

namespace troupe {

using protocol::object_writer;

/// Owns a host's runtime. Unless the host borrows them, it also owns the I/O threads and the actor
/// system, which must end after the runtime.
class host::impl {
 public:
  static host wrap(std::shared_ptr<impl> state) { return host{std::move(state)}; }
  static const impl& of(const host& handle) { return *handle.impl_; }

  impl(services::host_setup setup, config configuration, host_options options)
      : add_local_server(std::move(setup.add_local_server)) {
    configuration::complete(configuration);
    if (setup.owner != nullptr) {
      runtime = services::runtime::start_tenant(*of(*setup.owner).runtime, std::move(setup.tenant),
                                                std::move(configuration), std::move(options));
      return;
    }
    if (!setup.io) {
      transports::reserve_descriptors_for(configuration.servers.size());
      io_provider = std::make_unique<services::io_provider>();
      setup.io = io_provider->make_services(configuration, options);
    }
    if (setup.system == nullptr) {
      own_system_ = actors::make_reactor_system(io_provider->reactor(), [&](auto& system_config) {
        actors::add_message_types(system_config);
        actors::add_chat_message_types(system_config);
        if (setup.cluster) setup.cluster->prepare(system_config);
      });
      setup.system = own_system_.get();
    }
    setup.io->cluster = std::move(setup.cluster);
    setup.io->observe = std::move(setup.observe);
    if (!options.store && configuration.origin && configuration.environment)
      options.store = configuration::store_path(*configuration.environment).value_or("");
    runtime = services::runtime::start(*setup.system, std::move(*setup.io),
                                       std::move(configuration), std::move(options));
  }

  ~impl() {
    runtime->finish();
    if (io_provider) io_provider->finish_work();
  }

  /// Makes a request of the host's workspace.
  template <class T, class Answer = T, class Message, class... Convert>
  pending<T> ask(Message message, Convert... convert) const {
    return runtime->ask<T, Answer>(runtime->workspace(), std::move(message), convert...);
  }

  /// Sends a server an MCP request through the main scope.
  pending<json_text> request(std::string server, std::string method, json_text params,
                             call_options options) const {
    return runtime->call<json_text>(*runtime->main_scope(), std::move(server),
                                    {std::move(method), {}, std::move(params)}, std::move(options));
  }

  template <class Event, class Callback>
  subscription listen(Callback callback) const {
    return runtime->subscribe(actors::topic_of<Event>(),
                              [callback = std::move(callback)](const actors::event& happened) {
                                callback(std::get<Event>(happened));
                              });
  }

  decltype(services::host_setup::add_local_server) add_local_server;
  std::unique_ptr<services::io_provider> io_provider;
  std::shared_ptr<services::runtime> runtime;

 private:
  std::shared_ptr<caf::actor_system> own_system_;
};

host services::make_host(host_setup setup, config configuration, host_options options) {
  return host::impl::wrap(
      std::make_shared<host::impl>(std::move(setup), std::move(configuration), std::move(options)));
}

const std::shared_ptr<services::runtime>& services::runtime_of(const host& running) {
  return host::impl::of(running).runtime;
}

std::string_view version() {
  return TROUPE_VERSION;
}

host::host(config configuration, host_options options)
    : host(services::make_host({}, std::move(configuration), std::move(options))) {}
host::host(std::shared_ptr<impl> state) : impl_(std::move(state)) {}
host::~host() = default;
host::host(host&&) noexcept = default;
host& host::operator=(host&&) noexcept = default;

pending<void> host::start() {
  return impl_->ask<void>(actors::start_servers{});
}

pending<ready_report> host::wait_started() const {
  return impl_->ask<ready_report>(actors::await_ready{});
}

pending<ready_report> host::wait_ready(const ready_options& options) const {
  return impl_->runtime->wait_ready(options);
}

pending<std::vector<server_info>> host::servers() const {
  return impl_->ask<std::vector<server_info>>(actors::list_servers{});
}

std::vector<server_info> host::statuses() const {
  return impl_->runtime->statuses();
}

pending<server_details> host::describe(std::string server) const {
  return impl_->ask<server_details>(actors::describe_server{std::move(server)});
}

pending<std::string> host::logs(std::string server) const {
  return impl_->ask<std::string>(actors::read_log{std::move(server)});
}

pending<resolved_server> host::resolve(std::string server, resolve_options options) const {
  return impl_->ask<resolved_server, protocol::launch>(
      actors::resolve_server{std::move(server), options.oauth}, [](const protocol::launch& filled) {
        return resolved_server{filled.command,     filled.args, filled.cwd,
                               filled.environment, filled.url,  filled.headers};
      });
}

pending<void> host::login(std::string server, login_options options) {
  return impl_->runtime->login(std::move(server), std::move(options));
}

pending<void> host::paste_redirect(std::string address) {
  return impl_->runtime->paste_redirect(std::move(address));
}

pending<void> host::logout(std::string server) {
  return impl_->runtime->logout(std::move(server));
}

scope host::main_scope() const {
  return scope::impl::make(impl_->runtime, impl_->runtime->main_scope());
}

scope host::open_scope(std::string name, scope_options options) const {
  return main_scope().open_child(std::move(name), std::move(options));
}

std::uint64_t host::revision() const {
  return impl_->runtime->revision();
}

pending<resource_list> host::resources(std::string server) const {
  return impl_->ask<resource_list, std::vector<actors::server_list>>(
      actors::fetch_lists{std::move(server), {list_kind::resources, list_kind::resource_templates}},
      services::to_resources);
}

pending<std::vector<prompt>> host::prompts(std::string server) const {
  return impl_->ask<std::vector<prompt>, std::vector<actors::server_list>>(
      actors::fetch_lists{std::move(server), {list_kind::prompts}}, services::to_prompts);
}

pending<void> host::refresh(list_kind list, std::string server) {
  return impl_->ask<void, std::vector<actors::server_list>>(
      actors::fetch_lists{std::move(server), {list}, true});
}

pending<json_text> host::read(std::string server, std::string_view uri,
                              call_options options) const {
  return impl_->request(std::move(server), "resources/read", services::read_params(uri),
                        std::move(options));
}

pending<json_text> host::get_prompt(std::string server, std::string_view name,
                                    const string_map& arguments, call_options options) const {
  return impl_->request(std::move(server), "prompts/get", services::prompt_params(name, arguments),
                        std::move(options));
}

pending<json_text> host::complete(const completion_request& request) const {
  if (request.prompt.empty() == request.uri_template.empty())
    return impl_->runtime->fail<json_text>(
        {errc::usage, "a completion is for either a prompt or a URI template"});
  const auto reference =
      request.prompt.empty()
          ? object_writer{}.string("type", "ref/resource").string("uri", request.uri_template).str()
          : object_writer{}.string("type", "ref/prompt").string("name", request.prompt).str();
  const auto argument =
      object_writer{}.string("name", request.argument).string("value", request.typed).str();
  return impl_->request(request.server, "completion/complete",
                        object_writer{}.raw("ref", reference).raw("argument", argument).finish(),
                        {});
}

pending<json_text> host::request(std::string server, std::string method, json_text params,
                                 call_options options) const {
  auto& runtime = *impl_->runtime;
  if (const auto allowed = protocol::check_raw_request(method, params); !allowed)
    return runtime.fail<json_text>(allowed.error());
  return runtime.call<json_text>(
      *runtime.main_scope(), std::move(server),
      {.method = std::move(method), .body = std::move(params), .writes = true}, std::move(options));
}

pending<server_info> host::connect(std::string server) {
  return impl_->ask<server_info>(actors::connect_server{std::move(server)});
}

pending<server_info> host::connect(server_config entry) {
  auto name = entry.name;
  return impl_->ask<server_info>(actors::connect_server{
      std::move(name), protocol::connect_reason::connection, std::move(entry)});
}

pending<server_info> host::connect(const std::string& name, const local_server& server) {
  if (impl_->add_local_server) return connect(impl_->add_local_server(name, server));
  return connect(impl_->io_provider->add_local_server(name, server));
}

server_config services::register_local_server(const host& owner, const std::string& key,
                                              const local_server& server) {
  return host::impl::of(owner).io_provider->add_local_server(key, server);
}

pending<server_info> host::reconnect(std::string server, reconnect_options options) {
  return impl_->ask<server_info>(actors::connect_server{
      std::move(server),
      options.fresh ? protocol::connect_reason::fresh : protocol::connect_reason::reconnect});
}

pending<void> host::disconnect(std::string server) {
  return impl_->ask<void>(actors::stop_server{std::move(server)});
}

pending<void> host::remove(std::string server, remove_options options) {
  return impl_->ask<void>(actors::stop_server{std::move(server), options});
}

pending<void> host::apply(config configuration) {
  configuration::complete(configuration);
  return impl_->ask<void>(actors::configure{std::make_shared<config>(std::move(configuration))});
}

pending<void> host::reload() {
  return impl_->ask<void>(actors::reload{});
}

pending<void> host::trust(std::vector<server_config> entries) {
  return impl_->ask<void>(actors::trust_entries{std::move(entries)});
}

pending<void> host::set_project_config(bool enabled) {
  return impl_->ask<void>(actors::override_settings{.project_config = enabled});
}

pending<void> host::set_filters(std::vector<std::string> names) {
  return impl_->ask<void>(actors::override_settings{.filters = std::move(names)});
}

pending<void> host::set_resource_notifications(bool enabled) {
  return impl_->ask<void>(actors::override_settings{.resource_notifications = enabled});
}

subscription host::on_status(std::function<void(const server_info&)> callback) const {
  return impl_->listen<server_info>(std::move(callback));
}

subscription host::on_tools_changed(std::function<void()> callback) const {
  return impl_->listen<actors::tools_changed>(
      [callback = std::move(callback)](actors::tools_changed) { callback(); });
}

subscription host::on_notification(std::function<void(const notification&)> callback) const {
  return impl_->listen<notification>(std::move(callback));
}

subscription host::on_list_changed(std::function<void(const list_change&)> callback) const {
  return impl_->listen<list_change>(std::move(callback));
}

subscription host::on_resource_updated(std::function<void(const resource_update&)> callback) const {
  return impl_->listen<resource_update>(std::move(callback));
}

subscription host::subscribe(std::string server, std::string uri,
                             std::function<void(const result<resource_update>&)> callback) const {
  const auto deliver = [callback = std::move(callback)](const actors::event& happened) {
    if (const auto* failed = std::get_if<actors::subscription_failure>(&happened))
      return callback(failed->failure);
    callback(std::get<resource_update>(happened));
  };
  return impl_->runtime->subscribe(actors::topic_of<resource_update>(), deliver, log_level::debug,
                                   resource_update{std::move(server), std::move(uri)});
}

subscription host::on_reload(std::function<void(const result<void>&)> callback) const {
  return impl_->listen<actors::reloaded>(
      [callback = std::move(callback)](const actors::reloaded& done) { callback(done.outcome); });
}

subscription host::on_prompts(
    std::function<void(const std::string&, const std::vector<prompt>&)> callback) const {
  return impl_->listen<actors::prompts_changed>(
      [callback = std::move(callback)](const actors::prompts_changed& changed) {
        callback(changed.server,
                 services::to_prompts({{changed.server, list_kind::prompts, changed.prompts}}));
      });
}

pending<void> host::shutdown() {
  return impl_->runtime->shutdown();
}

}  // namespace troupe
