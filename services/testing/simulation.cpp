#include <algorithm>

#include "services/host/make_host.hpp"
#include "services/host/runtime/runtime.hpp"
#include "services/server/definition/local_server_impl.hpp"
#include "services/server/in_process_connection.hpp"
#include "services/testing/fake_process.hpp"

namespace troupe::testing {
namespace {

/// Keeps an entry's rules, and drops all that says how to reach its server.
void redirect_to_fake(server_config& entry) {
  // Troupe takes a remote server to lose nothing with its connection.
  if (!entry.url.empty()) entry.stateless = entry.stateless.value_or(true);
  entry.transport = transport_kind::stdio;
  entry.protocol = "auto";
  entry.command = entry.name;
  entry.args = entry.node = {};
  entry.env = entry.headers = {};
  entry.cwd = entry.env_file = entry.url = entry.bearer_token_variable = entry.ca_file = "";
  entry.use_oauth = false;
  entry.oauth = {};
}

}  // namespace

/// The simulation's hosts share it, so that they may outlive the `simulation`.
class simulation::impl final : public transports::connector {
 public:
  explicit impl(simulation_options options)
      : loop(std::make_shared<services::virtual_event_loop>(options)) {
    handlers_.run_on(loop);
  }

  ~impl() override {
    loop->stop();
    // A fake's handlers may hold that very fake.
    for (const auto& [name, fake] : fakes_) local_server::impl::of(fake->definition).retire();
  }

  fake_server add_fake(const std::string& name) {
    const std::lock_guard lock{mutex_};
    auto& fake = fakes_[name];
    if (!fake) fake = std::make_shared<fake_server::impl>(name, loop);
    return fake_server::impl::wrap(fake);
  }

  server_config add_local_server(const std::string& name, const local_server& server) {
    const std::lock_guard lock{mutex_};
    auto address = name + '#' + std::to_string(local_servers_.size());
    local_servers_.emplace(address, server);
    return {name, transport_kind::in_process, std::move(address)};
  }

  void put_fakes_into(std::vector<server_config>& entries) {
    const std::lock_guard lock{mutex_};
    for (const auto& [name, fake] : fakes_)
      if (std::ranges::count(entries, name, &server_config::name) == 0) entries.push_back({name});
    std::ranges::for_each(entries, redirect_to_fake);
  }

  actors::io_services make_io(const limits& bounds) {
    actors::io_services io;
    // Without ownership: the host keeps this object through `add_local_server`.
    io.connector = {std::shared_ptr<void>{}, this};
    io.budget = std::make_shared<transports::memory_budget>(bounds.memory_bytes);
    io.offload = io.with_store = std::bind_front(&services::virtual_event_loop::post, loop);
    io.wall_clock = [events = loop, began = io.wall_clock()] {
      return began + std::chrono::floor<milliseconds>(events->now());
    };
    io.run_command = [events = loop](const protocol::launch&, std::size_t, auto done) {
      events->post([done] { done(error{errc::config, "a simulation runs no command"}); });
      return nullptr;
    };
    return io;
  }

  const std::shared_ptr<services::virtual_event_loop> loop;

 private:
  std::unique_ptr<transports::connection> open(const protocol::launch& target,
                                               const settings& rules,
                                               transports::connection_handlers handlers) override {
    const std::lock_guard lock{mutex_};
    if (const auto local = local_servers_.find(target.command); local != local_servers_.end())
      return serving::open_local(local->second, handlers_, std::move(handlers), rules.limits);
    if (const auto fake = fakes_.find(target.command); fake != fakes_.end())
      return services::fake_process::launch(fake->second, handlers_, std::move(handlers),
                                            rules.limits);
    loop->post([on_end = std::move(handlers.on_end), name = target.command] {
      on_end({false, "could not be started: the simulation has no fake server \"" + name + '"'});
    });
    return std::make_unique<transports::failed_connection>();
  }

  void when_drained(std::function<void()> done) override { done(); }

  transports::thread_pool handlers_{1};
  /// The code under test may connect servers from threads of its own.
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<fake_server::impl>> fakes_;
  std::map<std::string, local_server> local_servers_;
};

simulation::simulation(simulation_options options) : impl_(std::make_shared<impl>(options)) {}

fake_server simulation::add_server(const std::string& name) {
  return impl_->add_fake(name);
}

host simulation::make_host(config configuration, host_options options) {
  impl_->put_fakes_into(configuration.servers);
  options.store = options.store.value_or("");
  services::host_setup setup{.system = &impl_->loop->system(),
                             .io = impl_->make_io(configuration.settings.limits),
                             .add_local_server = std::bind_front(&impl::add_local_server, impl_)};
  auto made = services::make_host(std::move(setup), std::move(configuration), std::move(options));
  services::runtime_of(made)->continuations()->runner().pool().run_on(impl_->loop);
  run();
  return made;
}

void simulation::run() {
  impl_->loop->run_until_idle();
}

void simulation::advance(milliseconds duration) {
  impl_->loop->wait([] { return false; }, services::to_virtual_duration(duration));
}

milliseconds simulation::now() const {
  return std::chrono::floor<milliseconds>(impl_->loop->now());
}

}  // namespace troupe::testing
