#include "services/web/web_context.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <filesystem>

#include "services/web/page_connection.hpp"
#include "services/web/page_listener.hpp"
#include "services/web/preview/preview_browser.hpp"
#include "services/web/terminal/terminal_session.hpp"
#include "services/web/tunnel/tunnel_session.hpp"

namespace troupe::web {
namespace {

constexpr std::size_t pool_threads = 32;
constexpr std::size_t most_waiting_tasks = 1024;
constexpr std::chrono::minutes host_idle_time{10};

std::string real_folder_of(const std::filesystem::path& file) {
  std::error_code ignored;
  return weakly_canonical(absolute(file, ignored).parent_path(), ignored);
}

}  // namespace

web_context::web_context(web_setup given)
    : setup(std::move(given)),
      data_folder(real_folder_of(setup.store)),
      gate(std::make_shared<transports::closable_executor>(
          [this](std::function<void()> task) { io.post(std::move(task)); })),
      pool(pool_threads, pool_threads),
      state(setup.store),
      projects(state, setup.environment),
      hosts(*this),
      folders(io, [this] { changes.announce("files"); }),
      idle_timer(io) {}

web_context::~web_context() = default;

void web_context::continue_on_pool(const request_ptr& asked, std::function<void()> work) {
  // A cancelled request no longer counts for its page, but its task is still in the queue.
  if (waiting_tasks >= most_waiting_tasks)
    return asked->fail({errc::limit, "the daemon is busy; try again"});
  ++waiting_tasks;
  pool.post([this, asked, work = std::move(work)] {
    --waiting_tasks;
    if (asked->is_open()) run_guarded(*asked, work);
  });
}

void web_context::answer_from_pool(const request_ptr& asked, std::function<std::string()> work) {
  continue_on_pool(asked, [asked, work = std::move(work)] { asked->reply(work()); });
}

std::function<void()> web_context::announcer(std::string topic) {
  return [this, through = gate, topic = std::move(topic)] {
    through->post([this, topic] { changes.announce(topic); });
  };
}

void web_context::watch_folder(std::string folder) {
  gate->post([this, folder = std::move(folder)] {
    if (listener) folders.watch(folder);
  });
}

std::string web_context::private_folder(const std::string& name) const {
  auto path = data_folder + '/' + name;
  mkdir(path.c_str(), 0700);
  return path;
}

std::vector<std::string> web_context::tunnel_origins() const {
  std::vector<std::string> origins;
  for (const auto& [id, each] : tunnels)
    if (each->about.is_workspace && !each->url().empty()) origins.push_back(each->url());
  return origins;
}

std::string web_context::origin_for_others(const page_connection& asker) const {
  if (const auto tunnelled = tunnel_origins(); !tunnelled.empty()) return tunnelled.front();
  return listener && !listener->options().public_url.empty() ? listener->origin() : asker.origin();
}

void web_context::on_presence_changed() {
  changes.announce("people");
  if (std::ranges::any_of(pages, [](const auto& page) { return page->who().has_value(); }))
    return idle_timer.cancel();
  idle_timer.set_in(host_idle_time, [this] {
    hosts.close();
    folders.stop();
  });
}

void web_context::close_logged_out_pages() {
  for (const auto& page : std::list{pages})
    if (const auto& who = page->who();
        who && !state.current().access.has_browser(page->key(), who->id))
      page->close(true);
}

void web_context::stop_serving() {
  listener.reset();
  while (!pages.empty()) pages.front()->close();
  for (const auto& [id, terminal] : std::exchange(terminals, {})) terminal->close();
  for (const auto& [id, tunnel] : std::exchange(tunnels, {})) tunnel->close();
  for (const auto& [project, browser] : previews) browser->close();
  for (const auto& [key, stop] : std::exchange(awaited_programs, {})) stop();
  folders.stop();
  idle_timer.cancel();
  hosts.close();
}

milliseconds wall_time() {
  return std::chrono::duration_cast<milliseconds>(
      std::chrono::system_clock::now().time_since_epoch());
}

std::string login_link(const std::string& origin, const std::string& project,
                       const std::string& secret) {
  // A browser sends no fragment, so the secret is in no proxy's log.
  return origin + (project.empty() ? "/" : "/?project=" + protocol::percent_encode(project)) +
         "#login=" + secret;
}

}  // namespace troupe::web
