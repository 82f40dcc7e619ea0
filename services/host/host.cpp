#include <troupe/host.hpp>

#include <troupe/local_server.hpp>

#include "protocol/json/writer.hpp"
#include "services/host/host_impl.hpp"
#include "services/host/lists.hpp"

namespace troupe {

using protocol::object_writer;

std::string_view version() {
  return TROUPE_VERSION;
}

host::host(config configuration, host_options options)
    : impl_(std::make_shared<impl>(nullptr, std::move(configuration), std::move(options))) {}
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
  return impl_->request(std::move(server), "resources/read",
                        object_writer{}.string("uri", uri).finish(), std::move(options));
}

pending<json_text> host::get_prompt(std::string server, std::string_view name,
                                    const string_map& arguments, call_options options) const {
  object_writer values;
  for (const auto& [key, value] : arguments) values.string(key, value);
  return impl_->request(
      std::move(server), "prompts/get",
      object_writer{}.string("name", name).raw("arguments", values.str()).finish(),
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

pending<server_info> host::connect(std::string server) {
  return impl_->ask<server_info>(actors::connect_server{std::move(server)});
}

pending<server_info> host::connect(server_config entry) {
  auto name = entry.name;
  return impl_->ask<server_info>(actors::connect_server{
      std::move(name), protocol::connect_reason::connection, std::move(entry)});
}

pending<server_info> host::connect(const std::string& name, const local_server& server) {
  return connect(impl_->io_provider->add_local_server(name, server));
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
