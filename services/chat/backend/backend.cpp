#include "services/chat/backend/backend.hpp"

#include <filesystem>

#include "protocol/text/text.hpp"
#include "services/chat/backend/session_runner.hpp"
#include "services/chat/backend/session_setup.hpp"
#include "services/host/runtime/runtime.hpp"
#include "transports/os/random_secret.hpp"

namespace troupe::services {

using actors::chat_origin;
using actors::chat_outcome;

namespace {

/// The daemon's other variables are those of whichever project happened to start it.
string_map basic_variables(string_map environment) {
  constexpr std::array kept{"HOME",   "LANG",        "LOGNAME", "PATH", "SHELL",
                            "TMPDIR", "TROUPE_HOME", "TZ",      "USER"};
  std::erase_if(environment, [&](const auto& variable) {
    return !variable.first.starts_with("XDG_") && std::ranges::count(kept, variable.first) == 0;
  });
  return environment;
}

}  // namespace

chat_backend::chat_backend(std::shared_ptr<runtime> owner, transports::reactor& io,
                           chats_options options, bool any_project)
    : owner_(std::move(owner)),
      any_project_(any_project),
      options_(std::move(options)),
      transcripts_(owner_->io().store) {
  options_.engines.merge(transports::built_in_engines(io, owner_->io().budget));
  store_thread_.post([this] {
    const auto own = own_configuration();
    // No chat has this one, so a host that is ending runs and shows none.
    if (!any_project_) project_ = own ? (*own)->project_dir : "?";
    if (!own) return;
    note_limits(**own);
    if (auto folder = accounts_folder(**own, owner_->io()))
      transcripts_.set_accounts_folder(std::move(*folder));
  });
}

void chat_backend::finish() {
  std::unique_lock lock{mutex_};
  idle_.wait(lock, [this] { return activities_ == 0; });
  lock.unlock();
  runner_->stop();
  store_thread_.stop();
  options_ = {};
}

std::shared_ptr<void> chat_backend::begin_activity() {
  const std::lock_guard lock{mutex_};
  ++activities_;
  return {this, [self = shared_from_this()](void*) {
            const std::lock_guard ending{self->mutex_};
            if (--self->activities_ == 0) self->idle_.notify_all();
          }};
}

void chat_backend::with_transcripts(std::function<void(transports::transcripts&)> work) {
  store_thread_.post([this, work = std::move(work)] { work(transcripts_); });
}

void chat_backend::offload(reply done, std::function<chat_outcome()> work) {
  runner_->post([done = std::move(done), work = std::move(work)] {
    try {
      done(work());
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
  auto environment = origin.environment.empty() ? basic_variables((*own)->environment.value())
                                                : origin.environment;
  return load_config(load_options{origin.project, {}, std::move(environment), origin.imports});
}

result<chat_backend::session_plan> chat_backend::plan_session(chat_options options,
                                                              const chat_origin& origin) {
  auto configuration = configuration_for(origin);
  if (!configuration) return configuration.error();
  note_limits(*configuration);
  std::vector<std::string> names;
  for (const auto& [name, engine] : options_.engines) names.push_back(name);
  auto filled = with_defaults(std::move(options), configuration->settings, names);
  if (!filled) return filled.error();
  auto engine = options_.engines.at(filled->engine);
  return session_plan{std::move(*configuration), std::move(*filled), std::move(engine)};
}

std::unique_ptr<chat_toolset> chat_backend::make_toolset(const chat_info& chat,
                                                         const config& configuration) const {
  return std::make_unique<chat_toolset>(
      owner_, chat, any_project_ ? std::optional{configuration} : std::nullopt, options_.on_call);
}

void chat_backend::check_options(chat_options options, chat_origin from, reply done) {
  offload(std::move(done), [this, options = std::move(options), from = std::move(from)] {
    const auto found = plan_session(options, from);
    if (!found) return chat_outcome{found.error()};
    // A mistyped one would run on whatever key the environment has.
    const auto& [configuration, chosen, engine] = *found;
    auto checked = check_account(chosen, configuration, owner_->io());
    if (checked)
      checked = check_trust(chosen.engine, configuration.project_dir, configuration, owner_->io());
    if (!checked) return chat_outcome{checked.error()};
    return chat_outcome{chat_info{.options = chosen, .project_dir = configuration.project_dir}};
  });
}

void chat_backend::login(chat_options options, chat_origin from, reply done) {
  offload(std::move(done), [this, options = std::move(options), from = std::move(from)] {
    const auto found = plan_session(options, from);
    if (!found) return chat_outcome{found.error()};
    const auto setup = prepare_session(*found, *this);
    if (!setup) return chat_outcome{setup.error()};
    const auto trusted = check_trust(found->options.engine, setup->first.account_dir,
                                     found->configuration, owner_->io());
    if (!trusted) return chat_outcome{trusted.error()};
    auto command = found->engine->login(setup->first);
    if (!command.arguments.empty()) return chat_outcome{std::move(command)};
    return chat_outcome{
        error{errc::usage, "the engine " + found->options.engine + " has no login"}};
  });
}

std::shared_ptr<void> chat_backend::list_models(chat_options options, chat_origin from,
                                                reply done) {
  return ask_for_models(*this, std::make_shared<strand>(runner_), begin_activity(),
                        std::move(options), std::move(from), std::move(done));
}

std::unique_ptr<actors::engine_runner> chat_backend::make_engine_runner(
    const std::string& chat, engine_event_handler on_event) {
  return make_session_runner(*this, strand_of(chat), begin_activity(), std::move(on_event));
}

void chat_backend::after_engine(const std::string& chat, std::function<void()> done) {
  strand_of(chat)->post(std::move(done));
}

std::shared_ptr<strand> chat_backend::strand_of(const std::string& chat) {
  const std::lock_guard lock{mutex_};
  std::erase_if(strands_, [](const auto& known) { return known.second.expired(); });
  auto own = strands_[chat].lock();
  if (!own) strands_[chat] = own = std::make_shared<strand>(runner_);
  return own;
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
  return owner_->io().wall_clock();
}

}  // namespace troupe::services
