#include "services/chat/backend/session_setup.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <future>

#include "config/paths.hpp"
#include "config/policy/folder_trust.hpp"
#include "config/resolve.hpp"
#include "protocol/text/text.hpp"
#include "services/chat/engines/account_login.hpp"
#include "services/chat/engines/engine_table.hpp"

namespace troupe::services {
namespace {

namespace fs = std::filesystem;

template <class Map>
typename Map::mapped_type entry_of(const Map& entries, const std::string& name) {
  const auto found = entries.find(name);
  return found != entries.end() ? found->second : typename Map::mapped_type{};
}

bool can_name_folder(const std::string& name) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '-' || c == '_' || c == '.' || c == '@';
  };
  return name.size() <= 64 && !name.starts_with('.') && std::ranges::all_of(name, is_plain);
}

bool make_own_folder(const fs::path& folder) {
  std::error_code failure;
  if (fs::is_directory(folder, failure)) return true;
  return make_own_folder(folder.parent_path()) &&
         (mkdir(folder.c_str(), S_IRWXU) == 0 || fs::is_directory(folder, failure));
}

result<fs::path> folder_of(const chat_options& options, const config& configuration,
                           const actors::io_services& io) {
  const auto all = accounts_folder(configuration, io);
  if (!all) return all.error();
  return fs::path{*all} / options.engine / options.account;
}

/// With `projectSettings`, the user has let that engine take code from every project.
result<bool> may_use_project_code(const std::string& engine, const config& configuration,
                                  const actors::io_services& io) {
  if (entry_of(configuration.settings.engines, engine).project_settings) return true;
  const auto& project = configuration.project_dir;
  const auto& environment = configuration.environment.value();
  const auto folder =
      io.store ? configuration::trusted_folder(*io.store, project, environment) : std::string{};
  if (!folder) return folder.error();
  return !folder->empty() || configuration::trusts_folder(project, environment, {});
}

/// Runs a `!command` in the account's folder, where no project can supply its code.
result<std::string> output_of(const std::string& command, const engine_setup& setup,
                              const config& configuration, const actors::io_services& io) {
  const auto printed = std::make_shared<std::promise<result<std::string>>>();
  auto awaited = printed->get_future();
  const auto& rules = configuration.settings;
  const auto running = io.run_command(
      {.command = "/bin/sh",
       .args = {"-c", command},
       .cwd = setup.account_dir,
       .environment = configuration.environment.value()},
      rules.limits.command_output_bytes,
      [printed](result<std::string> outcome) { printed->set_value(std::move(outcome)); });
  if (rules.command_timeout.count() > 0 &&
      awaited.wait_for(rules.command_timeout) == std::future_status::timeout)
    return error{errc::config, "took longer than " + protocol::describe(rules.command_timeout)};
  return awaited.get();
}

/// Creates the account's folder, and fills in all but the chat's own fields and the environment.
result<engine_setup> account_setup(const session_plan& plan, const actors::io_services& io) {
  const auto& [configuration, options, host_engine] = plan;
  const auto& rules = configuration.settings;
  engine_setup setup{.project_dir = configuration.project_dir,
                     .model = options.model,
                     .settings = entry_of(rules.engines, options.engine),
                     .effort = options.effort,
                     .mode = options.mode,
                     .is_system_account = is_system_account(plan, io)};
  setup.settings.project_settings = obeys_project(plan, io);
  if (setup.model.empty()) setup.model = setup.settings.model;
  if (const auto* definition = plan.definition(); setup.settings.command.empty())
    setup.settings.command = definition != nullptr && !definition->command.empty()
                                 ? definition->command
                                 : options.engine;
  for (const auto& [name, value] : entry_of(rules.accounts, options.account).env)
    setup.settings.env[name] = value;

  auto folder = folder_of(options, configuration, io);
  if (!folder) return folder.error();
  // This holds only Troupe's own scripts.
  if (setup.is_system_account) folder->replace_filename(".system");
  if (!make_own_folder(*folder))
    return error{errc::config, "cannot create the account's folder " + folder->string()};
  setup.account_dir = *folder;
  return setup;
}

login_command built_in_login(const engine_definition& engine, const engine_setup& setup) {
  fs::path program = setup.settings.command;
  if (program.has_parent_path()) program = setup.project_dir / program;
  login_command command{engine.login.arguments, folder_variables(engine, setup), setup.account_dir};
  command.arguments.insert(command.arguments.begin(), program);
  command.env["PWD"] = setup.account_dir;
  return command;
}

}  // namespace

const engine_definition* session_plan::definition() const {
  return find_engine(options.engine, configuration.settings);
}

bool is_system_account(const session_plan& plan, const actors::io_services& io) {
  if (plan.options.account != "system") return false;
  const auto folder = folder_of(plan.options, plan.configuration, io);
  std::error_code missing;
  return folder && !fs::exists(*folder, missing);
}

bool obeys_project(const session_plan& plan, const actors::io_services& io) {
  return may_use_project_code(plan.options.engine, plan.configuration, io).value_or(false);
}

result<chat_options> with_defaults(chat_options options, const settings& rules,
                                   std::set<std::string> engines) {
  for (const auto& each : built_in_engines()) engines.insert(each.name);
  for (const auto& [name, engine] : rules.engines)
    if (!engine.protocol.empty() && can_name_folder(name)) engines.insert(name);
  if (options.account.empty()) {
    // The default account may be for another engine than the one that is asked for.
    const auto engine = entry_of(rules.accounts, rules.default_account).engine;
    const bool fits = engine.empty() || options.engine.empty() || engine == options.engine;
    options.account = fits && !rules.default_account.empty() ? rules.default_account : "default";
  }
  if (!can_name_folder(options.account))
    return error{errc::usage, "an account's name is up to 64 letters, digits and -_.@"};
  const auto bound_to = entry_of(rules.accounts, options.account).engine;
  if (options.engine.empty())
    options.engine = bound_to.empty() ? built_in_engines().front().name : bound_to;
  if (!engines.contains(options.engine)) {
    std::string known;
    for (const auto& name : engines) known.append(known.empty() ? "" : ", ").append(name);
    return error{errc::usage, "there is no engine \"" + protocol::escape_line(options.engine) +
                                  "\"; the engines are " + known};
  }
  if (!bound_to.empty() && bound_to != options.engine)
    return error{errc::usage, "the account \"" + options.account + "\" is for the engine " +
                                  protocol::escape_line(bound_to)};
  return options;
}

result<std::string> accounts_folder(const config& configuration, const actors::io_services& io) {
  const auto store =
      io.store ? io.store->path() : configuration::store_path(configuration.environment.value());
  if (!store) return store.error();
  return (fs::absolute(*store).parent_path() / "accounts").string();
}

result<void> check_trust(const session_plan& plan, const std::string& folder,
                         const actors::io_services& io) {
  const auto& configuration = plan.configuration;
  const auto* definition = plan.definition();
  if (definition == nullptr || definition->project_code == nullptr) return {};
  const auto files = definition->project_code(folder, configuration.environment.value());
  if (files.empty()) return {};
  const auto allowed = may_use_project_code(plan.options.engine, configuration, io);
  if (!allowed) return allowed.error();
  if (*allowed) return {};
  return error{
      errc::untrusted,
      protocol::escape_line(definition->title + " would load code through " + files.front() +
                            ", and this folder is not trusted; review that file, then run "
                            "`troupe trust --folder` in " +
                            configuration.project_dir)};
}

result<void> check_account(const session_plan& plan, const actors::io_services& io) {
  const auto& [configuration, options, host_engine] = plan;
  const auto& name = options.account;
  if (name == "default" || name == "system" || configuration.settings.accounts.contains(name))
    return {};
  if (const auto folder = folder_of(options, configuration, io); folder && fs::exists(*folder))
    return {};
  return error{errc::usage, "there is no account \"" + name + "\"; `troupe chat login --engine " +
                                options.engine + " --account " + name + "` creates it"};
}

result<resolved_setup> resolve_setup(const session_plan& plan, const actors::io_services& io) {
  const auto& options = plan.options;
  const auto& configuration = plan.configuration;
  auto created = account_setup(plan, io);
  if (!created) return created.error();
  auto& setup = *created;
  const auto refusal = [&](const error& cause) {
    const bool needs_trust = cause.code == errc::untrusted;
    return error{needs_trust ? errc::untrusted : errc::config,
                 "the engine " + options.engine + " with the account " + options.account + ": " +
                     cause.message + (needs_trust ? "; run `troupe trust --folder`" : "")};
  };
  const server_config entry{.name = options.engine,
                            .command = setup.settings.command,
                            .args = setup.settings.args,
                            .env = setup.settings.env,
                            .syntax = value_syntax::troupe,
                            .inherit_secrets = true};
  // The program may be a path in the project, or be found there through `PATH`.
  const configuration::resolve_context context{
      setup.project_dir,
      configuration.environment.value(),
      io.lookup_variable,
      {.distrusts_folder = !setup.settings.project_settings}};
  const auto commands = configuration::commands_needed(entry, context);
  if (!commands) return refusal(commands.error());
  string_map outputs;
  for (const auto& command : *commands) {
    auto printed = output_of(command, setup, configuration, io);
    if (!printed)
      return refusal({errc::config, "a !command in its env " + printed.error().message});
    outputs.emplace(command, std::move(*printed));
  }
  auto filled = configuration::resolve(entry, context, outputs);
  if (!filled) return refusal(filled.error());
  setup.settings.command = std::move(filled->command);
  setup.settings.args = std::move(filled->args);
  setup.environment = std::move(filled->environment);
  prefer_account_login(setup, options, configuration.settings);
  return resolved_setup{std::move(setup), std::move(filled->secrets)};
}

result<login_command> login_command_for(const session_plan& plan, const actors::io_services& io) {
  const auto resolved = resolve_setup(plan, io);
  if (!resolved) return resolved.error();
  const auto& setup = resolved->setup;
  if (const auto trusted = check_trust(plan, setup.account_dir, io); !trusted)
    return trusted.error();
  login_command command;
  if (plan.host_engine)
    command = plan.host_engine->login(setup);
  else if (const auto* built_in = find_engine(plan.options.engine))
    command = built_in_login(*built_in, setup);
  if (command.arguments.empty())
    return error{errc::usage, "the engine " + plan.options.engine + " has no login"};
  return command;
}

}  // namespace troupe::services
