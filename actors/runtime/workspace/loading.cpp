// How configurations reach the workspace: discovery off the actor's thread, trust, and reloads.

#include "actors/runtime/catch_as_error.hpp"
#include "actors/runtime/workspace/probe.hpp"
#include "actors/runtime/workspace/state.hpp"
#include "config/defaults.hpp"
#include "config/file/last_read.hpp"
#include "config/policy/trust_records.hpp"

namespace troupe::actors {
namespace {

/// An editor or Git may remove a file before it writes the new one.
constexpr milliseconds missing_file_grace{3'000};

result<config> load_completed(const std::function<result<config>()>& load) {
  return catch_as_error(errc::config, "loading the configuration", [&] {
    auto loaded = load();
    if (loaded) configuration::complete(*loaded);
    return loaded;
  });
}

discovered with_trust(config loaded, transports::store* store, std::vector<std::string> to_trust) {
  discovered found;
  const bool concerns_trust = !to_trust.empty() || loaded.origin ||
                              std::ranges::any_of(loaded.servers, &server_config::from_project);
  if (store != nullptr && concerns_trust) {
    const auto repository = configuration::repository_identity(loaded.project_dir);
    for (auto& record : to_trust)
      if (record == configuration::folder_fingerprint)
        record = configuration::folder_record(repository);
    if (!to_trust.empty())
      if (auto saved = store->trust(repository, to_trust); !saved) return {saved.error()};
    if (auto trusted = configuration::read_trust(*store, loaded))
      found.trusted = std::move(*trusted);
    else
      found.store_problem = trusted.error().message;
  }
  found.configuration = shared<config>{std::make_shared<config>(std::move(loaded))};
  return found;
}

}  // namespace

workspace_actor spawn_workspace(caf::actor_system& system, workspace_setup setup) {
  return spawn_actor<workspace_state>(system, std::move(setup));
}

workspace_state::workspace_state(pointer actor, workspace_setup setup)
    : actor_state(actor), setup_(std::move(setup)), load_began_(now()) {
  registry_.set_starts_servers(setup_.autostart);
  if (setup_.tenant) setup_.identity = setup_.tenant->identity;
  if (setup_.tenant) registry_.override_share(setup_.tenant->share);
  register_tenant_then([] {});
  if (!setup_.parent) return;
  // Requests wait for the first `registry_changed`.
  on_discovered_ = [](const result<void>&) {};
  send(setup_.parent, watch_registry{});
}

void workspace_state::serve(configure& order, reply_to<void> reply) {
  discover([given = order.configuration] { return *given; }, {},
           [this, reply](result<void> outcome) { answer_after_flush(reply, std::move(outcome)); });
}

void workspace_state::serve(reload& /*order*/, reply_to<void> reply) {
  reload_files(configuration::missing_files::accept, [this, reply](result<void> outcome) {
    if (outcome && setup_.identity.kind == client_kind::commands) report_entries();
    if (config_->origin || setup_.io->load) pending_events_.events.emplace_back(reloaded{outcome});
    answer_after_flush(reply, std::move(outcome));
  });
}

void workspace_state::serve(trust_entries& order, reply_to<void> reply) {
  std::vector<std::string> fingerprints;
  auto known = granted_trust_[config_->project_dir];
  known.insert(stored_trust_.begin(), stored_trust_.end());
  for (const auto& entry : order.entries) {
    std::ranges::move(configuration::records_to_trust(entry, config_->project_dir, known),
                      std::back_inserter(fingerprints));
    if (const auto code = scan_.find({entry.source, entry.name});
        !entry.from_project && code != scan_.end() && code->second.needs_trust)
      fingerprints.emplace_back(configuration::folder_fingerprint);
  }
  if (!setup_.io->store)
    granted_trust_[config_->project_dir].insert(fingerprints.begin(), fingerprints.end());
  discover([current = config_] { return *current; }, std::move(fingerprints),
           [this, reply](result<void> outcome) { answer_after_flush(reply, std::move(outcome)); });
}

void workspace_state::serve(override_settings& order, reply_to<void> reply) {
  if (order.project_config) overrides_.project_config = order.project_config;
  if (order.filters) overrides_.filters = order.filters;
  if (order.resource_notifications)
    overrides_.resource_notifications = order.resource_notifications;
  select_servers();
  answer_after_flush(reply, {});
}

void workspace_state::reload_files(configuration::missing_files missing,
                                   std::function<void(result<void>)> done) {
  auto load = setup_.io->load;
  if (!load && config_->origin) load = [origin = *config_->origin] { return load_config(origin); };
  if (!load) return done(error{errc::usage, "this configuration did not come from files"});
  send(setup_.credentials, forget_credentials{});
  auto load_and_keep = [load = std::move(load), previous = config_, missing] {
    return configuration::load_again(load, *previous, missing);
  };
  discover(std::move(load_and_keep), {}, [this, done = std::move(done)](result<void> outcome) {
    if (outcome) registry_.note_reload();
    if (outcome) retry_failed_candidates();
    if (outcome) check_all_credentials();
    after_checks([done, outcome = std::move(outcome)] { done(outcome); });
  });
}

void workspace_state::on(files_changed& /*notice*/) {
  if (!closed_) reload_at_ = now() + rules_->watch_debounce;
}

void workspace_state::discover(std::function<result<config>()> load,
                               std::vector<std::string> to_trust,
                               std::function<void(result<void>)> done) {
  on_discovered_ = std::move(done);
  disk_found_ = std::make_shared<disk_probe>();
  scan_found_ = std::make_shared<configuration::project_code_scan>();
  const bool loads_writers = !config_ && setup_.io->cluster && setup_.io->store;
  if (loads_writers) stored_writers_ = std::make_shared<writers_by_server>();
  setup_.io->offload([me = self(), writers = loads_writers ? stored_writers_ : nullptr,
                      store = setup_.io->store, load = std::move(load),
                      to_trust = std::move(to_trust), trusted = stored_trust_, disk = disk_found_,
                      old_disk = disk_, scan = scan_found_, granted = granted_trust_,
                      old = config_]() mutable {
    auto loaded = load_completed(load);
    auto found =
        loaded ? with_trust(std::move(*loaded), store.get(), to_trust) : discovered{loaded.error()};
    if (found.configuration) {
      const auto& next = **found.configuration;
      if (found.trusted)
        trusted = *found.trusted;
      else if (old && old->project_dir != next.project_dir)
        trusted.clear();
      trusted.merge(granted[next.project_dir]);
      *disk = probe_disk(next, trusted, *old_disk);
      *scan = configuration::scan_project_code(next, trusted);
      if (writers) *writers = load_writers(*store, next);
    }
    send_anonymously(me, std::move(found));
  });
}

void workspace_state::on(discovered& found) {
  if (closed_) return;
  const auto done = std::exchange(on_discovered_, {});
  if (!found.configuration) {
    // Later requests need some configuration to work on.
    if (!config_) use_configuration(std::make_shared<config>());
    return done(found.configuration.error());
  }
  // A store that fails for a moment must not stop the servers that are trusted.
  if (found.trusted)
    stored_trust_ = std::move(*found.trusted);
  else if (config_ && config_->project_dir != (*found.configuration)->project_dir)
    stored_trust_.clear();
  store_problem_ = std::move(found.store_problem);
  disk_ = std::move(disk_found_);
  scan_ = std::move(*scan_found_);
  missing_until_ = never;
  if (!config_ && stored_writers_) earlier_writers_ = *stored_writers_;
  use_configuration(*found.configuration);
  done({});
}

void workspace_state::use_configuration(shared<config> next) {
  const auto previous = std::exchange(config_, std::move(next));
  // Whoever loaded the first configuration has seen its warnings.
  for (const auto& warning : config_->warnings)
    if (previous && std::ranges::count(previous->warnings, warning) == 0)
      log(log_level::warning, {}, warning);
  environment_ = std::make_shared<string_map>(config_->environment.value_or(string_map{}));
  if (!previous || previous->files != config_->files) watch_files();

  select_servers();
  // Even without servers, scopes need a first snapshot.
  send(setup_.catalog, std::exchange(changes_, {}));
}

void workspace_state::select_servers() {
  auto effective = *config_;
  auto& rules = effective.settings;
  rules.project_config = overrides_.project_config.value_or(rules.project_config);
  rules.filters = overrides_.filters.value_or(rules.filters);
  rules.resource_notifications =
      overrides_.resource_notifications.value_or(rules.resource_notifications);
  use_settings(rules);

  auto trusted = granted_trust_[config_->project_dir];
  trusted.insert(stored_trust_.begin(), stored_trust_.end());
  const auto chosen = configuration::select_servers(effective, trusted, scan_, store_problem_);
  for (const auto& [entry, filter] : chosen.filtered)
    log(log_level::info, entry.name, "left out by the " + filter + " filter");
  const auto& hand_over = setup_.io->on_filtered_key;
  const auto& key = chosen.exa_api_key;
  if (std::exchange(filtered_key_, key) != key && key && hand_over)
    setup_.io->offload([hand_over, found = *key] { hand_over("exa", found); });
  registry_.withhold(chosen.private_names);
  registry_.configure(chosen.servers, config_, rules_, environment_, disk_);
  if (setup_.io->cluster) send(setup_.supervisor, update_settings{0, rules_});
}

void workspace_state::use_settings(const settings& rules) {
  if (rules_ && *rules_ == rules) return;
  rules_ = std::make_shared<settings>(rules);
  for (const auto& [name, server] : registry_.servers())
    if (server.slot != 0) send(setup_.supervisor, update_settings{server.slot, rules_});
}

void workspace_state::watch_files() {
  watcher_ = nullptr;
  if (!setup_.io->watch_files || config_->files.empty()) return;
  auto watching = setup_.io->watch_files(config_->files,
                                         [me = self()] { send_anonymously(me, files_changed{}); });
  if (!watching)
    return log(log_level::warning, {},
               "changes to the configuration will go unnoticed: " + watching.error().message);
  watcher_ = std::move(*watching);
  // The files were read before the watcher began.
  setup_.io->offload([me = self(), watched = config_] {
    if (configuration::has_changed_since_read(watched->files))
      send_anonymously(me, files_changed{});
  });
}

void workspace_state::on(shut_down& /*order*/, promise<void> done) {
  closed_ = true;
  watcher_ = nullptr;
  reload_at_ = never;
  // Dropping a promise answers it.
  backlog_.clear();
  on_discovered_ = nullptr;
  barriers_.clear();
  flushes_.clear();
  resolutions_.clear();
  pending_commands_.clear();
  pending_registrations_.clear();
  held_commands_.clear();
  after_checks_.clear();
  done.deliver({});
}

void workspace_state::on(stop& /*order*/) {
  quit();
}

void workspace_state::after_message() {
  if (closed_) return backlog_.clear();
  while (!on_discovered_ && !backlog_.empty()) {
    const auto next = std::move(backlog_.front());
    backlog_.pop_front();
    next();
  }
  update_children();
  check_barriers();
  send_changes();
}

time_point workspace_state::deadline() const {
  auto next = reload_at_;
  for (const auto& [id, waiting] : barriers_) next = std::min(next, waiting.deadline);
  return next;
}

void workspace_state::on_deadline() {
  if (reload_at_ > now()) return;
  reload_at_ = never;
  backlog_.emplace_back([this] {
    using enum configuration::missing_files;
    const auto missing = missing_until_ <= now() ? accept : refuse;
    reload_files(missing, [this, missing](const result<void>& outcome) {
      if (!outcome && missing == refuse && outcome.error().code == errc::unreachable) {
        missing_until_ = std::min(missing_until_, now() + missing_file_grace);
        reload_at_ = std::min(reload_at_, missing_until_);
        return;
      }
      pending_events_.events.emplace_back(reloaded{outcome});
      if (outcome) return;
      missing_until_ = never;
      log(log_level::warning, {}, "keeping the old configuration: " + outcome.error().message);
    });
  });
}

}  // namespace troupe::actors
