#include "services/host/io_provider.hpp"

#include <map>
#include <mutex>
#include <optional>

#include "services/server/in_process_connection.hpp"
#include "transports/os/file_watcher.hpp"
#include "transports/process/command.hpp"
#include "transports/process/find_keeper.hpp"
#include "transports/remote/connector.hpp"
#include "transports/stdio/connector.hpp"

namespace troupe::services {

/// Hands each connection to the connector of its transport. Also runs the entries' `!command`s, so
/// that `when_drained` can wait for those processes too.
class io_provider::routing_connector final : public transports::connector {
 public:
  routing_connector(io_provider& owner, std::shared_ptr<transports::memory_budget> budget)
      : owner_(owner),
        stdio_(transports::make_stdio_connector(owner.io_, keeper_, budget)),
        remote_(transports::make_remote_connector(
            owner.io_,
            [&pool = owner.blocking_](std::function<void()> work) {
              pool.post_urgent(std::move(work));
            },
            std::move(budget))) {}

  std::unique_ptr<transports::connection> open(const protocol::launch& target,
                                               const settings& rules,
                                               transports::connection_handlers handlers) override {
    if (target.transport == transport_kind::stdio)
      return stdio_->open(target, rules, std::move(handlers));
    if (target.transport != transport_kind::in_process)
      return remote_->open(target, rules, std::move(handlers));
    if (const auto server = find(target.command))
      return serving::open_local(*server, owner_.handlers_, std::move(handlers), rules.limits);
    owner_.io_.post([on_end = std::move(handlers.on_end)] {
      on_end({false, "could not be started: this host has no such in-process server"});
    });
    return std::make_unique<transports::failed_connection>();
  }

  void when_drained(std::function<void()> done) override {
    // Each running command holds `commands_`, whose function runs when the last holder has ended.
    const std::lock_guard lock{mutex_};
    *std::exchange(commands_, nullptr) = [stdio = stdio_, remote = remote_,
                                          done = std::move(done)] {
      remote->when_drained([stdio, done] { stdio->when_drained(done); });
    };
  }

  std::shared_ptr<void> run(const protocol::launch& command, std::size_t max_bytes,
                            std::function<void(result<std::string>)> done) {
    const std::lock_guard lock{mutex_};
    return transports::run_command(owner_.io_, keeper_, command, max_bytes,
                                   {std::move(done), [token = commands_] {}});
  }

  std::string add_local_server(const std::string& name, const local_server& server) {
    auto address = name + '#';
    std::optional<local_server> replaced;
    const std::lock_guard lock{mutex_};
    if (auto old = local_.extract(name)) replaced = std::move(old.mapped());
    local_.emplace(name, server);
    return address + std::to_string(++last_generation_);
  }

  /// In-process servers hold the host's handlers, which must not outlive the host.
  void forget_local_servers() {
    std::unique_lock lock{mutex_};
    const auto forgotten = std::exchange(local_, {});
    lock.unlock();
  }

 private:
  std::optional<local_server> find(const std::string& address) {
    const std::lock_guard lock{mutex_};
    const auto found = local_.find(address.substr(0, address.rfind('#')));
    return found != local_.end() ? std::optional{found->second} : std::nullopt;
  }

  static void run_and_delete(std::function<void()>* on_last) {
    const std::unique_ptr<std::function<void()>> owned{on_last};
    if (*owned) (*owned)();
  }

  io_provider& owner_;
  const std::string keeper_ = transports::find_keeper();
  const std::shared_ptr<transports::connector> stdio_;
  const std::shared_ptr<transports::connector> remote_;
  /// A host's threads add in-process servers, and the chats' threads run commands.
  std::mutex mutex_;
  std::shared_ptr<std::function<void()>> commands_{new std::function<void()>, run_and_delete};
  std::map<std::string, local_server> local_;
  std::uint64_t last_generation_ = 0;
};

io_provider::io_provider() = default;
io_provider::~io_provider() = default;

actors::io_services io_provider::make_services(const config& configuration,
                                               const host_options& options) {
  actors::io_services made;
  made.budget =
      std::make_shared<transports::memory_budget>(configuration.settings.limits.memory_bytes);
  made.connector = connector_ = std::make_shared<routing_connector>(*this, made.budget);
  made.reactor = &io_;
  made.offload = [this](std::function<void()> work) { blocking_.post(std::move(work)); };
  made.offload_oauth = [this](std::function<void()> work) { oauth_.post(std::move(work)); };
  made.with_store = [this](std::function<void()> work) { store_.post(std::move(work)); };
  made.run_command = std::bind_front(&routing_connector::run, connector_);
  if (options.watch_config) made.watch_files = transports::make_shared_watcher(io_);
  return made;
}

server_config io_provider::add_local_server(const std::string& name, const local_server& server) {
  return {name, transport_kind::in_process, connector_->add_local_server(name, server)};
}

void io_provider::finish_work() {
  handlers_.stop();
  blocking_.stop();
  store_.stop();
  oauth_.stop();
  if (connector_) connector_->forget_local_servers();
}

}  // namespace troupe::services
