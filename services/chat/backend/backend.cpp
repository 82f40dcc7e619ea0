#include "services/chat/backend/backend.hpp"

#include <filesystem>

#include "config/policy/folder_trust.hpp"
#include "config/policy/shared_variables.hpp"
#include "protocol/chat/records.hpp"
#include "protocol/text/text.hpp"
#include "services/chat/backend/engine_session_handle.hpp"
#include "services/chat/engines/engine_table.hpp"
#include "services/host/runtime/runtime.hpp"
#include "transports/os/random_secret.hpp"

namespace troupe::services {

using actors::chat_origin;
using actors::chat_outcome;

namespace {

transports::engine_session_files session_files_in(const std::string& accounts) {
  return {is_engine_session, [accounts](const std::string& engine, const std::string& account,
                                        const std::string& session) {
            return delete_engine_session(engine, accounts + '/' + engine + '/' + account, session);
          }};
}

}  // namespace

chat_backend::chat_backend(std::shared_ptr<runtime> owner, transports::reactor& loop,
                           chats_options options, bool any_project)
    : owner_(std::move(owner)),
      reactor_(loop),
      any_project_(any_project),
      options_(std::move(options)),
      transcripts_(owner_->io().store) {
  const auto dropped = std::make_shared<std::promise<void>>();
  guards_dropped_ = dropped->get_future();
  weak_guard_ = guard_ = {this, [dropped](void*) { dropped->set_value(); }};
  store_thread_.post([this] {
    const auto own = own_configuration();
    // No chat has the project "?", so a host that is ending neither runs nor shows any.
    if (!any_project_) project_ = own ? (*own)->project_dir : "?";
    if (!own) return;
    note_limits(**own);
    if (const auto folder = accounts_folder(**own, io()))
      transcripts_.set_session_files(session_files_in(*folder));
  });
}

void chat_backend::finish() {
  guard_.reset();
  guards_dropped_.wait();
  pool_->stop();
  store_thread_.stop();
  options_ = {};
}

void chat_backend::with_transcripts(std::function<void(transports::transcripts&)> work) {
  store_thread_.post([this, work = std::move(work)] { work(transcripts_); });
}

void chat_backend::with_checkpoints(
    std::function<chat_outcome(const transports::checkpoint_store&)> work, reply done) {
  pool_->post([this, work = std::move(work), done = std::move(done)] {
    const auto own = own_configuration();
    done(own ? work(checkpoints(**own)) : own.error());
  });
}

transports::checkpoint_store chat_backend::checkpoints(const config& configuration) const {
  namespace fs = std::filesystem;
  if (!io().store) return transports::checkpoint_store{{}};
  std::error_code failure;
  const auto store = weakly_canonical(fs::absolute(io().store->path(), failure), failure);
  const auto folder = store.parent_path();
  const auto& environment = configuration.environment.value();
  const auto home = environment.find("HOME");
  const auto git_dir = folder / "checkpoints.git";
  return transports::checkpoint_store{
      {git_dir,
       configuration.settings.checkpoints,
       {git_dir, store, folder / "accounts/", folder / "daemon.", folder / "web.json",
        folder / "trash/", folder / "preview/"},
       home != environment.end() ? home->second : ""}};
}

/// The worktrees of a repository share their rules, as they share their trust.
std::string chat_backend::folder_identity(const std::string& project) const {
  const auto repository = configuration::repository_identity(project);
  return repository + '\n' + configuration::folder_record(repository);
}

void chat_backend::answer_from_plan(chat_options options, chat_origin from, reply done,
                                    std::function<chat_outcome(const session_plan&)> work) {
  pool_->post([this, options = std::move(options), from = std::move(from), done = std::move(done),
               work = std::move(work)] {
    try {
      const auto plan = plan_session(options, from);
      done(plan ? work(*plan) : plan.error());
    } catch (...) {
      done(error{errc::server_error, protocol::escape_line(protocol::current_exception_message())});
    }
  });
}

result<actors::shared<config>> chat_backend::own_configuration() {
  return owner_->await<actors::shared<config>>(owner_->workspace(), actors::read_configuration{});
}

void chat_backend::note_limits(const config& configuration) {
  running_engines_ = configuration.settings.limits.running_engines;
  idle_engines_ = configuration.settings.limits.idle_engines;
}

result<config> chat_backend::configuration_for(const chat_origin& origin) {
  const auto own = own_configuration();
  if (!own) return own.error();
  const auto shown = protocol::escape_line(origin.project);
  if (!any_project_ && !origin.project.empty() && origin.project != (*own)->project_dir)
    return error{errc::usage, "this chat belongs to the project " + shown + ", not to " +
                                  protocol::escape_line((*own)->project_dir)};
  if (!any_project_) return **own;
  if (std::error_code ignored;
      !origin.project.starts_with('/') || !std::filesystem::is_directory(origin.project, ignored))
    return error{errc::usage, "the project \"" + shown + "\" is not the absolute path of a folder"};
  auto environment = origin.environment.empty()
                         ? configuration::basic_variables((*own)->environment.value())
                         : origin.environment;
  return load_config(load_options{origin.project, {}, std::move(environment), origin.imports});
}

result<session_plan> chat_backend::plan_session(chat_options options, const chat_origin& origin) {
  auto configuration = configuration_for(origin);
  if (!configuration) return configuration.error();
  note_limits(*configuration);
  std::set<std::string> names;
  for (const auto& [name, engine] : options_.engines)
    if (engine) names.insert(name);
  auto filled = with_defaults(std::move(options), configuration->settings, names);
  if (!filled) return filled.error();
  auto engine = names.contains(filled->engine) ? options_.engines.at(filled->engine) : nullptr;
  return session_plan{std::move(*configuration), std::move(*filled), std::move(engine)};
}

std::unique_ptr<chat_toolset> chat_backend::make_toolset(
    const chat_info& chat, const std::string& started_by, const config& configuration,
    serving::elicitation_handler on_elicitation) const {
  return std::make_unique<chat_toolset>(owner_, chat, started_by,
                                        any_project_ ? std::optional{configuration} : std::nullopt,
                                        options_.on_call, std::move(on_elicitation));
}

void chat_backend::offer_server(const std::string& project, server_config entry) {
  const std::lock_guard lock{offers_mutex_};
  offers_[project].push_back(std::move(entry));
}

std::vector<server_config> chat_backend::offered_servers(const chat_info& chat) const {
  const std::lock_guard lock{offers_mutex_};
  const auto found = offers_.find(chat.project_dir);
  return found != offers_.end() ? found->second : std::vector<server_config>{};
}

void chat_backend::check_options(chat_options options, chat_origin from, bool is_limited,
                                 reply done) {
  if (const auto valid = protocol::check_changes({options.model, options.effort}); !valid)
    return done(valid.error());
  // The user's own settings, hooks and instructions are not for such a token.
  if (is_limited && options.account.empty()) options.account = "default";
  const auto check = [this, is_limited](const session_plan& plan) -> chat_outcome {
    if (is_limited && is_system_account(plan, io()))
      return error{errc::denied, "a token with `allow` cannot use the account system"};
    const auto& project_dir = plan.configuration.project_dir;
    // A mistyped account would run on whatever key the environment has.
    auto checked = check_account(plan, io());
    if (checked) checked = check_trust(plan, project_dir, io());
    if (!checked) return checked.error();
    return chat_outcome{chat_info{.options = plan.options, .project_dir = project_dir}};
  };
  answer_from_plan(std::move(options), std::move(from), std::move(done), check);
}

void chat_backend::login(chat_options options, chat_origin from, reply done) {
  answer_from_plan(std::move(options), std::move(from), std::move(done),
                   [this](const session_plan& plan) {
                     return actors::as_outcome(login_command_for(plan, io()));
                   });
}

std::shared_ptr<void> chat_backend::list_models(chat_options options, chat_origin from,
                                                reply done) {
  return ask_for_models(*this, std::move(options), std::move(from), std::move(done));
}

std::unique_ptr<actors::engine_runner> chat_backend::make_engine_runner(task on_stopped) {
  return make_session_runner(*this, std::move(on_stopped));
}

const actors::io_services& chat_backend::io() const {
  return owner_->io();
}

/// A UUID, as the Claude Agent SDK's session ids are.
std::string chat_backend::new_id() {
  auto id = transports::random_secret();
  id[12] = '4';
  id[16] = 'a';
  for (const std::size_t at : {20, 16, 12, 8}) id.insert(at, 1, '-');
  return id;
}

milliseconds chat_backend::wall_clock() const {
  return io().wall_clock();
}

}  // namespace troupe::services
