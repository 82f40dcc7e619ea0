// The engines and their accounts.

#include <algorithm>
#include <filesystem>
#include <set>

#include "config/secrets/credentials.hpp"
#include "protocol/text/text.hpp"
#include "services/chat/client.hpp"
#include "services/chat/engines/account_login.hpp"
#include "services/chat/engines/engine_table.hpp"
#include "services/web/operations/operations.hpp"
#include "transports/process/find_program.hpp"

namespace troupe::web {
namespace {

namespace fs = std::filesystem;

fs::path accounts_of(const web_context& web, const std::string& engine) {
  return fs::path{web.setup.store}.replace_filename("accounts") / engine;
}

std::set<std::string> account_folders_in(const fs::path& all) {
  std::set<std::string> names;
  std::error_code failure, unknown;
  for (fs::directory_iterator each{all, failure}; !failure && each != fs::directory_iterator{};
       each.increment(failure))
    if (const std::string name = each->path().filename();
        !name.starts_with('.') && each->is_directory(unknown))
      names.insert(name);
  return names;
}

/// What the account would pay with: `login`, `variables`, `own` for the user's own set-up of the
/// engine, `unknown` or `none`.
const char* credentials_of(const services::engine_definition& engine, const std::string& account,
                           const fs::path& folder, const config& loaded) {
  const auto has_key = [&](const string_map& variables) {
    return std::ranges::any_of(variables, [&](const auto& each) {
      return services::chooses_account(engine.login, each.first) &&
             configuration::is_credential_name(each.first);
    });
  };
  const auto& rules = loaded.settings;
  const auto configured = rules.accounts.find(account);
  const bool is_configured = configured != rules.accounts.end();
  if (account == "system" && !fs::exists(folder)) return "own";
  if (is_configured && has_key(configured->second.env)) return "variables";
  if (services::has_stored_login(engine.login, folder)) return "login";
  const auto entry = rules.engines.find(engine.name);
  if ((account == "default" || is_configured) &&
      (has_key(loaded.environment.value()) ||
       (entry != rules.engines.end() && has_key(entry->second.env))))
    return "variables";
  return engine.login.files.empty() ? "unknown" : "none";
}

std::string write_engine(const web_context& web, const std::string& name, const config& loaded) {
  const auto& rules = loaded.settings;
  const auto& engine = *services::find_engine(name, rules);
  const auto entry = rules.engines.find(name);
  auto command = entry != rules.engines.end() ? entry->second.command : "";
  if (command.empty()) command = engine.command.empty() ? name : engine.command;
  const auto all = accounts_of(web, name);
  const auto folders = account_folders_in(all);
  auto names = folders;
  names.insert({"default", "system"});
  for (const auto& [account, settings] : rules.accounts)
    if (settings.engine.empty() || settings.engine == name) names.insert(account);
  const auto write_account = [&](const std::string& account) {
    return protocol::object_writer{}
        .string("name", account)
        .string("credentials", credentials_of(engine, account, all / account, loaded))
        .boolean("hasFolder", folders.contains(account))
        .str();
  };
  const bool is_built_in = services::find_engine(name) != nullptr;
  return protocol::object_writer{}
      .string("name", name)
      .string("title", is_built_in ? engine.title : name)
      .string("npmPackage", engine.npm_package)
      .boolean("isInstalled", command.find('$') != std::string::npos ||
                                  !transports::find_program(command, loaded.environment.value(),
                                                            loaded.project_dir)
                                       .empty())
      .boolean("canLogIn", is_built_in)
      .raw("accounts", protocol::array_of(names, write_account))
      .str();
}

void list_accounts(web_context& web, const request_ptr& asked) {
  web.answer_from_pool(asked, [&web, asked] {
    const auto loaded = load_config(asked->project.sources()).value();
    const auto& rules = loaded.settings;
    std::vector<std::string> names;
    for (const auto& each : services::built_in_engines()) names.push_back(each.name);
    for (const auto& [name, engine] : rules.engines)
      if (!engine.protocol.empty() && services::find_engine(name) == nullptr) names.push_back(name);
    const auto usual = rules.accounts.find(rules.default_account);
    return protocol::object_writer{}
        .raw("engines",
             protocol::array_of(
                 names, [&](const std::string& name) { return write_engine(web, name, loaded); }))
        .string("defaultEngine", usual != rules.accounts.end() ? usual->second.engine : "")
        .string("defaultAccount", rules.default_account)
        .str();
  });
}

/// Creates the account if it is new, and runs the engine's own login on a terminal.
void log_account_in(web_context& web, const request_ptr& asked) {
  const chat_options options{.engine = asked->text("engine"), .account = asked->text("account")};
  ask_chats(web, asked, actors::chat_op::login{options},
            [&web, asked](const actors::chat_value& value) {
              const auto& login = std::get<login_command>(value);
              protocol::launch program{.command = login.arguments.at(0),
                                       .args = {login.arguments.begin() + 1, login.arguments.end()},
                                       .cwd = login.working_dir,
                                       .environment = asked->project.environment};
              for (const auto& [name, text] : login.env) program.environment[name] = text;
              // The person opens the link in the page. A browser that the login started would end
              // with it.
              program.environment["BROWSER"] = "true";
              program.environment.erase("DISPLAY");
              program.environment.erase("WAYLAND_DISPLAY");
              web.changes.announce("accounts");
              open_terminal(web, asked, program, "Login", true);
            });
}

void remove_account(web_context& web, const request_ptr& asked) {
  web.answer_from_pool(asked, [&web, asked] {
    const auto engine = asked->text("engine");
    const auto account = asked->text("account");
    if (!account_folders_in(accounts_of(web, {})).contains(engine) ||
        !account_folders_in(accounts_of(web, engine)).contains(account))
      throw bad_result{
          {errc::usage, "there is no account \"" + protocol::escape_line(account) + '"'}};
    // An idle engine still has the login, and may write it back.
    const auto client = services::client_of(web.setup.chats);
    for (const auto& chat : web.setup.chats.list().get().value())
      if (chat.options.engine == engine && chat.options.account == account)
        client->ask_for<void>(chat.id, actors::chat_op::stop_engine{}).get().value();
    fs::remove_all(accounts_of(web, engine) / account);
    web.announcer("accounts")();
    return "{}";
  });
}

}  // namespace

void add_account_operations(operation_table& table) {
  using enum operation::subject;
  table["accounts.list"] = {role::member, project, list_accounts};
  table["accounts.logIn"] = {role::owner, project, log_account_in};
  table["accounts.remove"] = {role::owner, project, remove_account};
}

}  // namespace troupe::web
