// A seed's story: set-up, random moves, perhaps a recovery, and shutdown.

#include "tests/simulation/world.hpp"

#include <algorithm>

namespace troupe::simulation {

using namespace std::chrono_literals;

world::world(std::uint64_t seed, totals& counts, std::ostream* trace)
    : around_{dice{seed}, journal{counts, trace}} {}

std::string world::run() {
  set_up();
  make_moves(roll_.one_in(10) ? roll_.below(5) : 20 + roll_.below(60));
  // Otherwise the shutdown comes in the middle of whatever is under way.
  if (!is_crippled_ && roll_.one_in(2)) recover();
  shut_down();
  record_.add("run: seeds");
  record_.add("run: events", events_);
  record_.add("run: seconds on the virtual clock", record_.now / 1s);
  if (!record_.has_failed()) stage_.stop();
  return record_.failure();
}

void world::set_up() {
  const auto servers = 1 + roll_.below(3);
  for (std::size_t index = 0; index < servers; ++index) {
    const std::string name(1, static_cast<char>('a' + index));
    auto& added = sites_.emplace_back(record_, name, roll_.one_in(4));
    added.modern = roll_.one_in(3);
    added.retries_idempotent = roll_.one_in(3);
    around_.states.add_server(name, added.remote, added.modern);
    server_config entry{.name = name};
    if (added.remote) entry.transport = transport_kind::http;
    (added.remote ? entry.url : entry.command) = added.remote ? "http://localhost/" + name : name;
    entry.retry_idempotent = added.retries_idempotent;
    stage_.setup.servers.push_back(std::move(entry));
    record_.note(name, added.remote ? " is remote" : " is local", added.modern ? ", modern" : "");
  }
  if (roll_.one_in(2)) stage_.setup.settings.startup_timeout = 5s;
  if (roll_.one_in(2)) stage_.setup.settings.tool_timeout = 10s;
  stage_.setup.files = {"/etc/mcp.json"};

  auto& options = stage_.options;
  options.autostart = !roll_.one_in(8);
  if (!roll_.one_in(8)) options.logger = nullptr;
  options.load = [this]() -> result<config> {
    if (files_are_broken_) return error{errc::config, "the file is broken"};
    return stage_.setup;
  };
  options.on_elicit = [this](const question& asked, const responder<json_text>& respond) {
    record_.count("run: questions", "from ", asked.server);
    replies_.emplace_back(
        [respond] { respond(protocol::unchecked_json(R"({"action":"decline"})")); });
  };
  stage_.open_connection = [this](const protocol::launch& target,
                                  transports::connection_handlers handlers) {
    return launch(target, std::move(handlers));
  };

  around_.fault_odds = roll_.one_of({0, 40, 15, 6});
  around_.has_clients = roll_.one_in(3);
  choose_moves();
  change_pace();
  if (roll_.one_in(6)) afflict_server();
  control_.start();
  scopes_.push_back(stage_.host->main_scope());
}

std::unique_ptr<transports::connection> world::launch(const protocol::launch& target,
                                                      transports::connection_handlers handlers) {
  auto& home = sites_.at((target.command + target.url).back() - 'a');
  record_.require(!has_shut_down_ || is_crippled_, "shutdown: ", home.name,
                  " was launched after it");
  processes_.push_back(
      std::make_shared<process>(around_, home, control_.running_actor(), std::move(handlers)));
  return processes_.back()->connect();
}

void world::make_moves(std::size_t count) {
  for (; count > 0 && !record_.has_failed(); --count) {
    (this->*moves_[roll_.below(moves_.size())].make)();
    if (roll_.one_in(6)) {
      rest();
      if (roll_.one_in(3)) check_actors();
    } else {
      for (auto left = roll_.below(roll_.one_of({1, 8, 40})); left > 0 && step(true);) --left;
    }
  }
}

/// Once the faults stop, everything that is open must end by itself, and every server must work.
void world::recover() {
  record_.count("run: recoveries");
  around_.fault_odds = 0;
  for (auto& each : sites_) each.trouble = ailment::none;
  for (const auto& each : processes_) each->set_hung(false);
  pass_time(10min);
  around_.calls.check_all_ended("10 min after the last fault");
  check_requests("10 min after the last fault");
  check_actors();
  for (std::size_t viewer = 0; viewer < scopes_.size(); ++viewer)
    around_.scopes.check_list(viewer, scopes_[viewer].tools());

  for (const auto& info : ask_for_servers()) {
    if (info.status == server_status::disabled || info.status == server_status::removed) continue;
    auto& target = sites_.at(info.name.back() - 'a');
    const auto write = [&]() -> std::optional<errc> {
      call(0, target, "write", 0ms);
      rest();
      const auto outcome = around_.calls.outcome_of(around_.calls.size() - 1);
      // An error that tells of lost state is delayed.
      if (!outcome.ready()) pass_time(200ms);
      if (!outcome.ready()) return errc::timeout;
      return outcome.get() ? std::nullopt : std::optional{outcome.get().error().code};
    };
    // The status may be that of another client's copy, until the host's own call moves it.
    auto failure = info.status == server_status::suspended ? errc::suspended : write();
    if (failure == errc::suspended) {
      target.launches.allow_reset();
      around_.states.on_restart_asked(info.name);
      await("host: reconnect", info.name, stage_.host->reconnect(info.name));
      rest();
      around_.states.on_restart_answered(info.name);
      failure = write();
    }
    if (failure == errc::state_lost) failure = write();
    record_.require(!failure, "recovery: ", info.name, ", which was ", to_string(info.status),
                    ", does not work although the faults have stopped");
  }
}

void world::shut_down() {
  record_.count(around_.calls.open_calls().empty() ? "host: shutdown"
                                                   : "host: shutdown amid calls");
  shutdown_ = stage_.host->shutdown();
  make_moves(roll_.below(4));
  rest();
  record_.require(has_shut_down_, "shutdown: it never ends");
  record_.require(control_.live_actors() == 0, "shutdown: it left ", control_.live_actors(),
                  " actors");
  record_.require(!stage_.has_timers(), "shutdown: it left a timer");
  for (const auto& each : processes_)
    record_.require(!each->is_connected(), "shutdown: it left ", each->label(), " running");
  around_.calls.check_continuations();
  check_requests("after the shutdown");
}

/// Runs at the moment when the host is told that the shutdown is over.
void world::check_shutdown() {
  has_shut_down_ = true;
  record_.note("the shutdown is over");
  around_.calls.check_all_ended("at the end of the shutdown");
  // Without a supervisor it is the real connector that waits for the servers.
  for (const auto& each : processes_)
    record_.require(is_crippled_ || !each->is_connected(), "shutdown: it ended before ",
                    each->label(), " did");
}

/// At rest there is an actor for each open scope, two for each server, and the host's own.
void world::check_actors() {
  if (is_crippled_ || shutdown_ || around_.has_clients) return;
  constexpr std::size_t own_actors = 5;
  auto most = own_actors + around_.scopes.open_scopes();
  std::size_t perhaps_without = 0, connected = 0, in_use = 0;
  for (const auto& info : ask_for_servers()) {
    if (info.status == server_status::disabled || info.status == server_status::removed) continue;
    most += 2;
    ++in_use;
    if (info.status == server_status::suspended) perhaps_without += 2;
    if (info.status == server_status::connected) ++connected;
  }
  // A server whose entry has changed lives on until its last call has ended.
  const auto draining = edits_ > 0 ? around_.calls.open_calls().size() : 0;
  const auto live = control_.live_actors();
  record_.count("scopes: actors counted", live);
  record_.require(live <= most + 2 * draining && live + perhaps_without >= most,
                  "no scope leaks: there are ", live, " actors instead of ", most);
  const std::size_t open = std::ranges::count_if(processes_, &process::is_connected);
  record_.require(open >= connected && open <= in_use + draining, "bounded spawns: there are ",
                  open, " connections for ", in_use, " servers, of which ", connected,
                  " are connected");
}

void world::check_requests(const char* when) {
  for (const auto& asked : requests_)
    record_.require(asked.answers == 1, "one answer: \"", asked.what, "\" has ", asked.answers, ' ',
                    when);
}

std::vector<server_info> world::ask_for_servers() {
  const auto asked = stage_.host->servers();
  rest();
  record_.require(asked.ready() && asked.get(), "one answer: the host cannot list its servers");
  return record_.has_failed() ? std::vector<server_info>{} : asked.get().value();
}

}  // namespace troupe::simulation
