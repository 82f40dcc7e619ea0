#include "tests/actors/stage.hpp"

#include <caf/send.hpp>

#include "actors/caf/actor.hpp"
#include "services/host/make_host.hpp"
#include "tests/actors/probe.hpp"
#include "tests/actors/stage_impl.hpp"

namespace troupe::test {
namespace {

class fake_connector final : public transports::connector {
 public:
  std::function<std::unique_ptr<transports::connection>(const protocol::launch&,
                                                        transports::connection_handlers)>
      opener;

  std::unique_ptr<transports::connection> open(const protocol::launch& target, const settings&,
                                               transports::connection_handlers handlers) override {
    return opener(target, std::move(handlers));
  }

  void when_drained(std::function<void()> done) override { done(); }
};

bool run_one(task_queue& tasks) {
  if (tasks.empty()) return false;
  const auto next = std::move(tasks.front());
  tasks.pop_front();
  next();
  return true;
}

std::string fake_name_of(const protocol::launch& target) {
  return target.url.empty() ? target.command : target.url.substr(target.url.rfind('/') + 1);
}

std::vector<std::string> usual_node() {
  return far_node::is_wanted() ? strings{"far"} : strings{};
}

}  // namespace

stage::stage() : impl_(std::make_unique<impl>()) {
  setup.project_dir = "/";
  setup.environment = string_map{{"HOME", "/nowhere"}};
  options.log_level = log_level::debug;
  options.logger = [this](const log_record& record) { log += record.message + '\n'; };
  options.executor = [this](std::function<void()> task) {
    impl_->callbacks.push_back(std::move(task));
  };
}

stage::~stage() {
  stop();
  commands.clear();
  files_changed = nullptr;
}

fake_server& stage::add(const std::string& name) {
  setup.servers.push_back(
      {.name = name, .command = name, .node = usual_node(), .source = "/etc/mcp.json"});
  return server(name);
}

fake_server& stage::add_remote(const std::string& name) {
  setup.servers.push_back({.name = name,
                           .transport = transport_kind::http,
                           .url = "http://localhost/" + name,
                           .node = usual_node()});
  return server(name);
}

fake_server& stage::server(const std::string& command) {
  return impl_->servers.try_emplace(command, impl_->wire).first->second;
}

server_config& stage::entry(const std::string& name) {
  return *std::ranges::find(setup.servers, name, &server_config::name);
}

void stage::start() {
  assemble();
  run();
}

void stage::assemble() {
  const auto open_fake = [this](const protocol::launch& target,
                                transports::connection_handlers with) {
    const auto now = (impl_->scheduler.clock().now() - impl_->began) / 1ms;
    return server(fake_name_of(target)).open(target, now, std::move(with));
  };
  const auto connector = std::make_shared<fake_connector>();
  connector->opener = [this, open_fake](const protocol::launch& target,
                                        transports::connection_handlers with) {
    if (impl_->far) throw std::logic_error("a server has started on the coordinator");
    impl_->server_actors[fake_name_of(target)] = impl_->running;
    return open_connection ? open_connection(target, std::move(with))
                           : open_fake(target, std::move(with));
  };
  auto own_options = options;
  if (far_node::is_wanted()) {
    cluster = impl_->far.emplace(*this, open_fake).coordinator();
    other_work = [this] { return impl_->far->step(); };
    own_options.store.reset();
  }

  actors::io_services io;
  io.connector = connector;
  io.budget = std::make_shared<transports::memory_budget>(setup.settings.limits.memory_bytes);
  io.offload = io.with_store = [this](std::function<void()> task) {
    impl_->blocking.push_back(std::move(task));
  };
  io.run_command = [this](const protocol::launch& command, std::size_t, auto done) {
    commands.emplace_back(command.args.back(), std::move(done));
    return nullptr;
  };
  io.watch_files = [this](const strings&, std::function<void()> on_change) {
    files_changed = std::move(on_change);
    return result<std::shared_ptr<void>>{};
  };
  host = services::make_host({.system = &impl_->system, .io = std::move(io), .cluster = cluster},
                             setup, own_options);
  impl_->status_events = host->on_status([this](const server_info& info) {
    statuses[info.name].emplace_back(to_string(info.status));
  });
}

void stage::stop() {
  if (!host) return;
  hold_callbacks = hold_blocking_work = false;
  host->shutdown();
  run();
  impl_->status_events.reset();
  host.reset();
  impl_->far.reset();
  other_work = nullptr;
  cluster = nullptr;
}

void stage::run() {
  while (true) {
    if (impl_->scheduler.has_job())
      impl_->run_next_actor();
    else if (!(other_work && other_work()) && !run_one(impl_->wire) &&
             (hold_blocking_work || !run_one(impl_->blocking)) &&
             (hold_callbacks || !run_one(impl_->callbacks)))
      return;
  }
}

void stage::advance(milliseconds duration) {
  auto& clock = impl_->scheduler.clock();
  const auto until = clock.now() + duration;
  for (run();; run()) {
    const auto far = impl_->far ? impl_->far->next_timer() : protocol::never;
    if (has_timers() && clock.schedule().begin()->first <= std::min(until, far))
      clock.trigger_timeout();
    else if (far <= until)
      clock.current_time = far;
    else
      break;
  }
  clock.current_time = std::max(clock.current_time, until);
}

caf::actor_system& stage::system() const {
  return impl_->system;
}

bool stage::has_timers() const {
  return impl_->scheduler.clock().has_pending_timeout();
}

void stage::break_server_actor(const std::string& command, bool scheduler) {
  if (impl_->far) return impl_->far->break_server_actor(command, scheduler), run();
  const auto& actor = impl_->server_actors.at(command);
  caf::anon_send_exit(scheduler ? impl_->schedulers.at(actor) : actor, caf::exit_reason::kill);
  run();
}

/// The catalog hands a snapshot to its watchers within the time that it measures.
void stage::slow_down_snapshots(milliseconds cost) {
  // A late snapshot can name an actor that has ended, which CAF reads back as none.
  impl_->checks_serialisation = false;
  impl_->snapshot_probe = probe::make(impl_->system, [this, cost](const caf::type_erased_tuple&) {
    impl_->scheduler.clock().current_time += cost;
    ++snapshots;
  });
  actors::send_anonymously(
      caf::actor_cast<actors::catalog_actor>(impl_->catalog),
      actors::watch_catalog{caf::actor_cast<actors::catalog_watcher>(impl_->snapshot_probe)});
  run();
}

pending<tool_result> stage::call(const std::string& server_name, const std::string& tool,
                                 call_options with) {
  auto started =
      host->main_scope().call(tool_id{server_name, tool}, {{"text", "hi"}}, std::move(with));
  run();
  return started;
}

server_info stage::info(const std::string& name) {
  return get(host->describe(name))->info;
}

std::string stage::status(const std::string& name) {
  run();
  return std::string{to_string(info(name).status)};
}

strings stage::tools(const scope& viewer) {
  run();
  strings names;
  for (const auto& offered : viewer.tools()) names.push_back(offered.own_name);
  return names;
}

bool contains(const strings& list, const std::string& item) {
  return std::ranges::count(list, item) > 0;
}

}  // namespace troupe::test
