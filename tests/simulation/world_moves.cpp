// What the host does, and what befalls it and its servers.

#include <algorithm>

#include "services/gateway/runtime/runtime_adapter.hpp"
#include "tests/simulation/world.hpp"

namespace troupe::simulation {
namespace {

constexpr std::size_t most_scopes = 7;

std::string scope_name(std::size_t viewer) {
  return "scope" + std::to_string(viewer);
}

scope_limit any_limit(dice& roll) {
  using limit = scope_limit;
  return roll.one_of({limit::not_server_a, limit::no_write, limit::no_extras, limit::only_reads});
}

}  // namespace

/// Each seed leaves out some kinds of move, since one kind can hide the effects of another.
void world::choose_moves() {
  const std::initializer_list<move> optional{
      {&world::cancel_call, 3},  {&world::open_scope, 4},        {&world::narrow_scope, 1},
      {&world::close_scope, 1},  {&world::list_tools, 4},        {&world::ask_host, 2},
      {&world::reconnect, 1},    {&world::stop_server, 1},       {&world::reconfigure, 2},
      {&world::crash_server, 3}, {&world::hang_server, 1},       {&world::afflict_server, 2},
      {&world::change_tools, 2}, {&world::jump_clock, 2},        {&world::wait, 3},
      {&world::change_pace, 2},  {&world::break_server_actor, 2}};
  const auto add = [this](const move& kind) { moves_.insert(moves_.end(), kind.weight, kind); };
  add({&world::call_any, 16});
  for (const auto& kind : optional)
    if (!roll_.one_in(3)) add(kind);
  if (around_.has_clients) add({&world::open_client, 6});
  if (roll_.one_in(12)) add({&world::break_any_actor, 2});
}

site& world::any_site() {
  return sites_[roll_.below(sites_.size())];
}

process* world::any_process() {
  std::vector<process*> running;
  for (const auto& each : processes_)
    if (each->is_running() && each->is_connected()) running.push_back(each.get());
  return running.empty() ? nullptr : running[roll_.below(running.size())];
}

// -- calls and scopes -----------------------------------------------------------------------------

void world::call_any() {
  const auto& target = any_site();
  std::string tool = roll_.one_of({"write", "write", "write", "read", "read", "put", "unlock"});
  if (!target.added.empty() && roll_.one_in(4))
    tool = target.added[roll_.below(target.added.size())].name;
  const milliseconds timeout{roll_.one_in(5) ? roll_.one_of({1, 400, 3'000}) : 0};
  auto viewer = roll_.below(scopes_.size());
  if (!around_.scopes.terms_of(viewer).open && !roll_.one_in(4)) viewer = 0;
  call(viewer, target, tool, timeout);
}

void world::call(std::size_t viewer, const site& target, const std::string& tool,
                 milliseconds timeout) {
  auto& calls = around_.calls;
  const auto number = calls.size();
  const tool_id id{target.name, tool};
  const auto arguments = protocol::unchecked_json(R"({"call":)" + std::to_string(number) + '}');
  call_options options{timeout};
  if (roll_.one_in(3))
    options.on_progress = [&calls, number](const progress& report) {
      calls.on_progress(number, report);
    };
  const auto& caller = scopes_[viewer];
  around_.states.on_made(clients_.contains(viewer) ? viewer : 0, id);
  calls.on_made(viewer, id, tool == "read" || (tool == "put" && target.retries_idempotent),
                roll_.one_in(2)
                    ? caller.call(id, arguments, options)
                    : caller.call("mcp__" + id.server + "__" + tool, arguments, options));
  if (timeout.count() > 0) calls.expect_end(number, timeout, "its timeout has passed");
  calls.collect_answers();
}

void world::cancel_call() {
  const auto& open = around_.calls.open_calls();
  if (open.empty()) return;
  const auto number = open[roll_.below(open.size())];
  record_.count("host: cancel a call", number);
  around_.calls.outcome_of(number).cancel();
  around_.calls.expect_end(number, {}, "it was cancelled");
}

/// As a gateway does for a connection or a person.
void world::open_client() {
  const auto number = scopes_.size();
  if (number == most_scopes) return;
  const bool is_person = roll_.one_in(3);
  record_.count(is_person ? "host: a person comes" : "host: a client connects", number);
  around_.scopes.on_opened(0, scope_limit::none, false);
  if (shutdown_) around_.scopes.on_closed(number);
  clients_.insert(number);
  if (is_person) around_.states.add_person(number);
  const auto kind = is_person ? actors::client_kind::person : actors::client_kind::connection;
  scopes_.push_back(serving::open_client_scope(scopes_[0], scope_name(number),
                                               actors::client_named(kind, scope_name(number))));
}

void world::open_scope() {
  const auto number = scopes_.size();
  if (number == most_scopes) return;
  const auto parent = roll_.below(number);
  if (clients_.contains(parent)) return;
  const auto limit = roll_.one_in(3) ? any_limit(roll_) : scope_limit::none;
  auto options = options_for(limit);
  if (roll_.one_in(4))
    options.approve = [this, number](const approval_request& asked,
                                     const responder<bool>& respond) {
      const auto call = protocol::json_view{asked.arguments}["call"].integer().value();
      replies_.emplace_back([this, number, call, respond] {
        const bool agrees = !roll_.one_in(4);
        record_.count(agrees ? "host: approve a call" : "host: deny a call", call);
        if (agrees) around_.calls.on_approved(call, number);
        respond(agrees);
      });
    };
  record_.count("host: open a scope", number, " below ", parent, ", limit ",
                static_cast<int>(limit), options.approve ? ", with a hook" : "");
  around_.scopes.on_opened(parent, limit, static_cast<bool>(options.approve));
  if (shutdown_) around_.scopes.on_closed(number);
  scopes_.push_back(scopes_[parent].open_child(scope_name(number), std::move(options)));
}

void world::narrow_scope() {
  const auto viewer = roll_.below(scopes_.size());
  if (viewer == 0 || !around_.scopes.terms_of(viewer).open) return;
  const auto limit = any_limit(roll_);
  record_.count("host: narrow a scope", viewer, ", limit ", static_cast<int>(limit));
  around_.scopes.on_narrowed(viewer, limit);
  stage_.host->open_scope(scope_name(viewer), options_for(limit));
}

void world::close_scope() {
  const auto viewer = roll_.below(scopes_.size());
  if (viewer == 0) return;
  record_.count("host: close a scope", viewer);
  around_.scopes.on_closed(viewer);
  around_.calls.on_scope_closed(viewer);
  scopes_[viewer].close();
}

void world::list_tools() {
  const auto viewer = roll_.below(scopes_.size());
  around_.scopes.check_list(viewer, scopes_[viewer].tools());
}

// -- the host's servers ---------------------------------------------------------------------------

void world::ask_host() {
  auto& host = *stage_.host;
  const auto& name = any_site().name;
  switch (roll_.below(3)) {
    case 0:
      return await("host: wait until ready", "", host.wait_ready());
    case 1:
      return await("host: refresh", name, host.refresh(list_kind::tools, name));
    default:
      return await("host: connect", name, host.connect(name));
  }
}

template <class T>
void world::await_restart(const char* what, const std::string& server,
                          const pending<T>& operation) {
  around_.states.on_restart_asked(server);
  await(what, server, operation);
  operation.then([this, server](const result<T>&) { around_.states.on_restart_answered(server); });
}

void world::reconnect() {
  auto& target = any_site();
  target.launches.allow_reset();
  await_restart("host: reconnect", target.name,
                stage_.host->reconnect(target.name, {roll_.one_in(3)}));
}

void world::stop_server() {
  auto& target = any_site();
  target.launches.allow_reset();
  if (roll_.one_in(4))
    await_restart("host: remove", target.name, stage_.host->remove(target.name, {roll_.one_in(2)}));
  else
    await_restart("host: disconnect", target.name, stage_.host->disconnect(target.name));
}

void world::reconfigure() {
  auto& entry = stage_.entry(any_site().name);
  if (!entry.enabled || roll_.one_in(6))
    entry.enabled = !entry.enabled;
  else if (!roll_.one_in(4))
    entry.disabled_tools = {"edit" + std::to_string(++edits_)};
  files_are_broken_ = roll_.one_in(6);
  // An earlier edit of another entry may take effect only now.
  for (auto& each : sites_) each.launches.allow_reset();
  const auto way = roll_.below(3);
  if (way == 0)
    return await("host: apply a configuration", entry.name, stage_.host->apply(stage_.setup));
  if (way == 1 || !stage_.files_changed)
    return await("host: reload", entry.name, stage_.host->reload());
  record_.count("host: edit a watched file", entry.name);
  stage_.files_changed();
}

// -- faults ---------------------------------------------------------------------------------------

void world::crash_server() {
  if (auto* victim = any_process()) victim->crash();
}

void world::hang_server() {
  auto* victim = any_process();
  if (victim == nullptr) return;
  const bool hangs = !roll_.one_in(3);
  record_.count(hangs ? "faults: server hangs" : "faults: server resumes", victim->label());
  victim->set_hung(hangs);
}

void world::afflict_server() {
  auto& victim = any_site();
  if (victim.trouble != ailment::none) {
    victim.trouble = ailment::none;
    return record_.note(victim.name, " is mended");
  }
  victim.trouble = roll_.one_of({ailment::missing, ailment::exits_at_start, ailment::exits_on_probe,
                                 ailment::silent, ailment::exits_after_handshake,
                                 ailment::exits_after_list, ailment::exits_on_call});
  record_.count("faults: server keeps failing", victim.name, ", ailment ",
                static_cast<int>(victim.trouble));
}

void world::change_tools() {
  if (auto* changing = any_process()) changing->change_tools();
}

void world::break_server_actor() {
  auto& victim = any_site();
  const bool scheduler = roll_.one_in(3);
  if (!control_.break_server_actor(victim.name, scheduler)) return;
  record_.count(scheduler ? "faults: scheduler fails" : "faults: server actor fails", victim.name);
  if (scheduler) victim.launches.allow_one_more();
  if (scheduler) around_.states.on_scheduler_failed(victim.name);
}

void world::break_any_actor() {
  if (control_.runnable_actors() == 0) return;
  const auto victim = roll_.below(control_.runnable_actors());
  record_.count("faults: any actor fails", control_.id_of(victim));
  is_crippled_ = true;
  for (auto& each : sites_) each.launches.allow_one_more();
  control_.break_actor(victim);
}

// -- time -----------------------------------------------------------------------------------------

/// As after a pause of the whole process: timers are overdue, and messages are still on their way.
void world::jump_clock() {
  const milliseconds distance{roll_.one_of({1, 500, 2'000, 5'000, 30'000, 60'000, 3'600'000})};
  record_.count("faults: clock jumps", distance.count(), " ms");
  move_clock(distance);
}

void world::wait() {
  pass_time(milliseconds{roll_.one_of({1, 200, 500, 2'000, 8'000, 61'000})});
}

void world::change_pace() {
  slow_sources_ = roll_.one_in(4) ? 0 : roll_.bits();
  slow_sources_ &= roll_.bits();
}

}  // namespace troupe::simulation
