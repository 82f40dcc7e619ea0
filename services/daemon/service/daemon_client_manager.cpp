// Accepts and drops the daemon's clients, and drains them before the daemon exits.

#include "services/daemon/service/daemon_client_manager.hpp"

#include <fcntl.h>
#include <malloc.h>
#include <sys/socket.h>

#include <algorithm>
#include <future>

#include "config/paths.hpp"
#include "services/chat/daemon.hpp"
#include "transports/os/descriptor_limit.hpp"
#include "transports/os/file_watcher.hpp"
#include "transports/store/schema.hpp"
#include "transports/store/usage_locks.hpp"

namespace troupe::daemon {
namespace {

using std::chrono::steady_clock;

/// Room for the largest environment and command line that a process can have.
constexpr std::size_t record_bytes = std::size_t{16} << 20;
constexpr milliseconds accept_pause{100};

/// The settings in the user's own file. No project's file applies to the daemon.
settings settings_of(const string_map& environment) {
  const auto loaded = load_config(load_options{
      .project_dir = "/", .environment = environment, .imports = std::vector<std::string>{}});
  return loaded ? loaded->settings : settings{};
}

/// The daemon's own host has no servers.
config own_configuration(const string_map& environment) {
  return {.settings = settings_of(environment), .project_dir = "/", .environment = environment};
}

}  // namespace

daemon_client_manager::daemon_client_manager(daemon_setup setup)
    : setup_(std::move(setup)),
      store_(configuration::store_path(setup_.environment).value_or("")),
      store_pin_(store_.empty()
                     ? transports::unique_fd{}
                     : transports::lock_schema_version(store_, transports::migrations().size())),
      socket_file_(setup_.socket_path),
      settings_(settings_of(setup_.environment)),
      budgets_(transports::client_budgets::dividing(settings_.limits.memory_bytes)),
      owner_(services::open_observed_host(
          activity_, own_configuration(setup_.environment),
          host_options{
              .store = store_,
              .logger = setup_.log,
              .load = [this] { return result<config>{own_configuration(setup_.environment)}; }})),
      chats_(services::chats_of_any_project(
          *owner_, {.engines = {{web::demo_engine_name, setup_.page.demo_engine}},
                    .on_call = [audit = setup_.audit](const call_record& call) {
                      audit({&call, 1});
                    }})) {
  fcntl(setup_.listener.get(), F_SETFL, O_NONBLOCK);
  listener_.open(io_, std::move(setup_.listener));
  log("Troupe " + std::string{version()} + " listens on " + setup_.socket_path + " as process " +
      std::to_string(getpid()));
  io_.post([this] {
    open_chat_socket();
    if (web::web_service::has_saved_state(store_)) workspace();
    await_clients();
    watch_socket();
  });
}

daemon_client_manager::~daemon_client_manager() {
  std::promise<void> dropped;
  io_.post([&] {
    finish();
    dropped.set_value();
  });
  dropped.get_future().wait();
  web_.reset();
  chats_.reset();
  chat_bridges_.clear();
  blocking_.stop();
  // This also destroys the tenants that were still being opened.
  io_.stop();
  owner_.reset();
  log("stopped");
}

void daemon_client_manager::reload() {
  io_.post([this] { reload_for(0, {}); });
}

void daemon_client_manager::stop() {
  io_.post([this] { draining_ ? finish() : drain(false); });
}

void daemon_client_manager::await_clients() {
  listener_.when(transports::watched_fd::event::readable, [this] { accept_clients(); });
}

void daemon_client_manager::accept_clients() {
  for (int fd = 0; (fd = accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC)) >= 0;)
    add_client(transports::unique_fd{fd});
  const int failure = errno;
  const bool was_failing = std::exchange(is_accept_failing_, failure != EAGAIN);
  if (!is_accept_failing_) return await_clients();
  if (!was_failing) log(transports::why_clients_wait(failure), log_level::warning);
  timer_.set(steady_clock::now() + accept_pause, [this] { accept_clients(); });
}

void daemon_client_manager::add_client(transports::unique_fd socket) {
  const auto pid = control::peer_of(socket.get());
  if (pid < 0) return log("refused another user's connection", log_level::warning);
  const auto id = ++last_client_;
  const auto on_bytes = [this, id](std::string_view bytes) {
    const auto length = control::record_length(bytes);
    if (length > 0) on_record(clients_.at(id), control_record{bytes.substr(0, length)});
    return length;
  };
  if (auto connection = transports::unix_socket_stream::open(io_, std::move(socket), record_bytes,
                                                             {on_bytes, [this, id] { drop(id); }}))
    clients_.emplace(id, client_state{id, pid, std::move(connection)});
}

/// Drains if the socket is deleted, because nobody could reach or stop the daemon after that.
void daemon_client_manager::watch_socket() {
  const auto check = [this] {
    if (draining_ || socket_file_.is_in_place()) return;
    log("the socket is gone", log_level::warning);
    drain(false);
  };
  if (auto watch = transports::watch_files(io_, {setup_.socket_path}, check))
    socket_watch_ = std::move(*watch);
  else
    log("cannot watch the socket: " + watch.error().message, log_level::warning);
  check();
}

void daemon_client_manager::drop(std::uint64_t id) {
  if (auto left = clients_.extract(id)) {
    left.mapped().connection->close();
    if (auto& attached = left.mapped().attached) {
      log("client-" + std::to_string(id) + " left");
      destroy_tenant(std::move(attached));
    }
  }
  finish_if_drained();
}

void daemon_client_manager::finish_if_drained() {
  const auto only_chats = [](const auto& known) { return known.second.chat_bridge != nullptr; };
  if (draining_ && !awaits_turns_ && std::ranges::all_of(clients_, only_chats)) finish();
}

void daemon_client_manager::destroy_tenant(std::shared_ptr<relay_tenant> left) {
  blocking_.post([this, left = std::move(left)]() mutable {
    left.reset();
    io_.post([this] {
      // A trim holds up every thread that allocates, and the client's own servers end later.
      if (trim_timer_.due() == protocol::never)
        trim_timer_.set_in(std::chrono::seconds{1},
                           [this] { blocking_.post([] { malloc_trim(0); }); });
    });
  });
}

/// Tells the relays to leave. Each holds back new requests for the next daemon, and disconnects
/// once its calls are answered, so no request is lost while the notice is on its way.
void daemon_client_manager::drain(bool for_restart) {
  if (std::exchange(draining_, true)) return;
  log(for_restart ? "draining for a restart" : "draining");
  timer_.cancel();
  listener_.close();
  if (setup_.owns_socket) socket_file_.remove();
  await_turns();
  std::vector<std::uint64_t> idle;
  for (auto& [id, each] : clients_) {
    if (each.attached)
      each.connection->write(
          control_record{}.add("drain", for_restart ? "restart" : "stop").bytes());
    if (!each.attached && !each.busy && !each.chat_bridge) idle.push_back(id);
  }
  for (const auto id : idle) drop(id);
  // Apply the known timeout first, because reading the settings again could block for ever.
  const auto began = steady_clock::now();
  limit_drain(began);
  blocking_.post([this, began] {
    io_.post([this, began, latest = settings_of(setup_.environment)] {
      settings_ = latest;
      limit_drain(began);
    });
  });
}

void daemon_client_manager::limit_drain(protocol::time_point began) {
  timer_.cancel();
  if (const auto limit = settings_.gateway.drain_timeout; !finished_ && limit.count() > 0)
    timer_.set(began + limit, [this] { finish(); });
}

void daemon_client_manager::finish() {
  if (std::exchange(finished_, true)) return;
  draining_ = true;
  close_chat_socket();
  std::erase_if(clients_, [this](const auto& known) {
    if (!known.second.chat_bridge) return false;
    chat_bridges_.push_back(known.second.chat_bridge);
    known.second.connection->close();
    return true;
  });
  if (!clients_.empty())
    log("dropping " + std::to_string(clients_.size()) + " busy client(s)", log_level::warning);
  timer_.cancel();
  listener_.close();
  socket_watch_.reset();
  while (!clients_.empty()) drop(clients_.begin()->first);
  setup_.on_drained(settings_);
}

void daemon_client_manager::log(std::string message, log_level level) const {
  setup_.log({level, {}, std::move(message)});
}

}  // namespace troupe::daemon
