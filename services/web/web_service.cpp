#include "services/web/web_service.hpp"

#include <unistd.h>

#include <future>

#include "services/web/operations/operations.hpp"
#include "services/web/page_connection.hpp"
#include "services/web/page_listener.hpp"
#include "services/web/tunnel/tunnel_session.hpp"
#include "transports/os/random_secret.hpp"
#include "transports/process/keeper_process.hpp"

namespace troupe::web {
namespace {

constexpr auto usual_address = "127.0.0.1:7460";
constexpr auto any_loopback_port = "127.0.0.1:0";

result<void> listen_at(web_context& web, const listen_options& wanted) {
  auto opened = page_listener::open(web, wanted);
  if (!opened) return opened.error();
  web.listener = std::move(*opened);
  return {};
}

/// A browser's login belongs to its origin, so the last address is kept where it can be.
result<void> listen_as_before(web_context& web) {
  const auto& saved = web.state.current();
  const bool is_default = saved.listen == listen_options{saved.listen.address};
  if (saved.is_serving && !is_default) return listen_at(web, saved.listen);
  const bool has_last = is_default && !saved.listen.address.empty();
  const auto listening = listen_at(web, has_last ? saved.listen : listen_options{usual_address});
  return listening ? listening : listen_at(web, {any_loopback_port});
}

result<void> listen_as_asked(web_context& web, const listen_options& wanted) {
  if (wanted == listen_options{}) return web.listener ? result<void>{} : listen_as_before(web);
  // The old listener may have the port.
  const auto before = web.listener ? std::optional{web.listener->options()} : std::nullopt;
  web.listener.reset();
  close_tunnels_if(web, [](const tunnel_session& each) { return each.about.is_workspace; });
  auto listening = listen_at(web, wanted);
  if (!listening && before) listen_at(web, *before);
  if (listening && before && *before != web.listener->options())
    while (!web.pages.empty()) web.pages.front()->close();
  return listening;
}

result<std::string> open_project(web_context& web, const open_request& asked) {
  if (web.setup.page.assets.empty())
    return error{errc::usage,
                 "this Troupe was built without its page, as there was no Node; `scripts/build` "
                 "makes one that has it"};
  if (const auto loaded = web.state.load(); !loaded) return loaded.error();
  auto next = web.state.current();
  const auto project = web.projects.add(next, asked.project, asked.environment, asked.demo_home);
  if (!project) return project.error();
  if (const auto listening = listen_as_asked(web, asked.listen); !listening)
    return listening.error();
  next.listen = web.listener->options();
  next.is_serving = true;
  if (const auto user = asked.environment.find("USER"); user != asked.environment.end())
    next.access.name_owner(user->second);
  const auto secret = transports::random_secret();
  next.access.add_link(secret, access_list::owner_id, wall_time() + owner_link_lifetime);
  if (const auto saved = web.state.save(std::move(next)); !saved) return saved.error();
  web.changes.announce("chats");
  return login_link(web.listener->origin(), *project, secret);
}

void resume_serving(web_context& web) {
  auto resumed = web.state.load();
  if (resumed && web.state.current().is_serving && !web.setup.page.assets.empty())
    resumed = listen_at(web, web.state.current().listen);
  if (!resumed)
    web.setup.log(
        {log_level::warning, "web", "the workspace is not served: " + resumed.error().message});
}

}  // namespace

web_service::web_service(web_setup setup)
    : context_(std::make_unique<web_context>(std::move(setup))) {
  auto& web = *context_;
  for (const auto add : {add_account_operations, add_chat_operations, add_file_operations,
                         add_git_change_operations, add_git_view_operations, add_people_operations,
                         add_preview_operations, add_project_operations, add_search_operations,
                         add_terminal_operations, add_tunnel_operations})
    add(web.operations);
  if (web.setup.page.add_operations != nullptr) web.setup.page.add_operations(web.operations);
  web.gate->post([&web] {
    resume_serving(web);
    follow_chat_list(web, 0);
  });
}

web_service::~web_service() {
  auto& web = *context_;
  std::promise<void> stopped;
  web.gate->close([&] {
    web.stop_serving();
    // The next daemon could not open a profile that this one's Chromium still has.
    transports::keeper_process::when_all_gone([&] { stopped.set_value(); });
  });
  stopped.get_future().wait();
  web.pool.stop();
  // A request on the pool may have opened one meanwhile.
  web.hosts.close();
  web.io.stop();
}

bool web_service::has_saved_state(const std::string& store) {
  return !store.empty() && access(saved_state_file::path_beside(store).c_str(), F_OK) == 0;
}

void web_service::open(open_request asked, std::function<void(result<std::string>)> done) {
  context_->gate->post([&web = *context_, asked = std::move(asked), done = std::move(done)] {
    done(open_project(web, asked));
  });
}

void web_service::stop(std::function<void(result<bool>)> done) {
  context_->gate->post([&web = *context_, done = std::move(done)] {
    const bool was_serving = web.listener != nullptr;
    web.stop_serving();
    auto saved = web.state.load();
    auto next = web.state.current();
    if (saved && std::exchange(next.is_serving, false)) saved = web.state.enforce(next);
    done(saved ? result<bool>{was_serving} : saved.error());
  });
}

void web_service::reload() {
  context_->hosts.reload();
}

std::vector<std::string> web_service::describe_clients() const {
  return context_->hosts.describe();
}

}  // namespace troupe::web
