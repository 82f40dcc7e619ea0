#include "services/chat/engines/workshop.hpp"

#include <filesystem>

#include "services/chat/engines/link.hpp"
#include "services/chat/engines/setup.hpp"
#include "services/host/runtime/runtime.hpp"
#include "protocol/text/text.hpp"
#include "transports/secret.hpp"

namespace troupe::services {

using actors::chat_outcome;
using actors::chat_place;

namespace {

/// The daemon's other variables are those of whichever project happened to start it.
string_map basics_of(string_map environment) {
  constexpr std::array kept{"HOME",   "LANG",        "LOGNAME", "PATH", "SHELL",
                            "TMPDIR", "TROUPE_HOME", "TZ",      "USER"};
  std::erase_if(environment, [&](const auto& variable) {
    return !variable.first.starts_with("XDG_") && std::ranges::count(kept, variable.first) == 0;
  });
  return environment;
}

}  // namespace

chat_workshop::chat_workshop(std::shared_ptr<runtime> owner, transports::reactor& io,
                             chats_options options, bool any_project)
    : owner_(std::move(owner)),
      any_project_(any_project),
      options_(std::move(options)),
      transcripts_(owner_->outside().store) {
  options_.engines.merge(transports::built_in_engines(io, owner_->outside().budget));
  store_thread_.post([this] {
    const auto own = own_configuration();
    // No chat has this one, so a host that is ending runs and shows none.
    if (!any_project_) project_ = own ? (*own)->project_dir : "?";
    if (!own) return;
    note_limits(**own);
    if (auto folder = accounts_folder(**own, owner_->outside()))
      transcripts_.set_accounts_folder(std::move(*folder));
  });
}

void chat_workshop::finish() {
  std::unique_lock lock{mutex_};
  idle_.wait(lock, [this] { return activities_ == 0; });
  lock.unlock();
  runner_->stop();
  store_thread_.stop();
  options_ = {};
}

std::shared_ptr<void> chat_workshop::begin_activity() {
  const std::lock_guard lock{mutex_};
  ++activities_;
  return {this, [self = shared_from_this()](void*) {
            const std::lock_guard ending{self->mutex_};
            if (--self->activities_ == 0) self->idle_.notify_all();
          }};
}

void chat_workshop::with_transcripts(std::function<void(transports::transcripts&)> work) {
  store_thread_.post([this, work = std::move(work)] { work(transcripts_); });
}

void chat_workshop::offload(reply done, std::function<chat_outcome()> work) {
  runner_->post([done = std::move(done), work = std::move(work)] {
    try {
      done(work());
    } catch (...) {
      done(error{errc::server_error, protocol::escape_line(protocol::current_exception_message())});
    }
  });
}

result<actors::shared<config>> chat_workshop::own_configuration() {
  return owner_->await<actors::shared<config>>(owner_->workspace(), actors::read_configuration{});
}

void chat_workshop::note_limits(const config& configuration) {
  running_engines_ = configuration.settings.limits.running_engines;
  idle_engines_ = configuration.settings.limits.idle_engines;
}

result<config> chat_workshop::configuration_for(const chat_place& place) {
  const auto own = own_configuration();
  if (!own) return own.error();
  const auto shown = protocol::escape_line(place.project);
  if (!any_project_ && !place.project.empty() && place.project != (*own)->project_dir)
    return error{errc::usage, "this chat belongs to the project " + shown + ", not to " +
                                  protocol::escape_line((*own)->project_dir)};
  if (!any_project_) return **own;
  if (std::error_code ignored;
      !place.project.starts_with('/') || !std::filesystem::is_directory(place.project, ignored))
    return error{errc::usage, "the project \"" + shown + "\" is not the absolute path of a folder"};
  auto environment =
      place.environment.empty() ? basics_of((*own)->environment.value()) : place.environment;
  return load_config(load_options{place.project, {}, std::move(environment), place.imports});
}

result<chat_workshop::order> chat_workshop::order_for(chat_options options,
                                                      const chat_place& place) {
  auto configuration = configuration_for(place);
  if (!configuration) return configuration.error();
  note_limits(*configuration);
  std::vector<std::string> names;
  for (const auto& [name, engine] : options_.engines) names.push_back(name);
  auto filled = with_defaults(std::move(options), configuration->settings, names);
  if (!filled) return filled.error();
  auto engine = options_.engines.at(filled->engine);
  return order{std::move(*configuration), std::move(*filled), std::move(engine)};
}

std::unique_ptr<chat_room> chat_workshop::open_room(const chat_info& chat,
                                                    const config& configuration) const {
  return std::make_unique<chat_room>(
      owner_, chat, any_project_ ? std::optional{configuration} : std::nullopt, options_.on_call);
}

void chat_workshop::draft(chat_options options, chat_place from, reply done) {
  offload(std::move(done), [this, options = std::move(options), from = std::move(from)] {
    const auto found = order_for(options, from);
    if (!found) return chat_outcome{found.error()};
    // A mistyped one would run on whatever key the environment has.
    const auto& [configuration, chosen, engine] = *found;
    auto checked = check_account(chosen, configuration, owner_->outside());
    if (checked)
      checked =
          check_trust(chosen.engine, configuration.project_dir, configuration, owner_->outside());
    if (!checked) return chat_outcome{checked.error()};
    return chat_outcome{chat_info{.options = chosen, .project_dir = configuration.project_dir}};
  });
}

void chat_workshop::login(chat_options options, chat_place from, reply done) {
  offload(std::move(done), [this, options = std::move(options), from = std::move(from)] {
    const auto found = order_for(options, from);
    if (!found) return chat_outcome{found.error()};
    const auto setup = prepare_session(*found, *this);
    if (!setup) return chat_outcome{setup.error()};
    const auto trusted = check_trust(found->options.engine, setup->first.account_dir,
                                     found->configuration, owner_->outside());
    if (!trusted) return chat_outcome{trusted.error()};
    auto command = found->engine->login(setup->first);
    if (!command.arguments.empty()) return chat_outcome{std::move(command)};
    return chat_outcome{
        error{errc::usage, "the engine " + found->options.engine + " has no login"}};
  });
}

std::shared_ptr<void> chat_workshop::list_models(chat_options options, chat_place from,
                                                 reply done) {
  return ask_for_models(*this, std::make_shared<lane>(runner_), begin_activity(),
                        std::move(options), std::move(from), std::move(done));
}

std::unique_ptr<actors::engine_link> chat_workshop::link_engine(const std::string& chat,
                                                                news_handler on_news) {
  return make_engine_link(*this, lane_of(chat), begin_activity(), std::move(on_news));
}

void chat_workshop::after_engine(const std::string& chat, std::function<void()> done) {
  lane_of(chat)->post(std::move(done));
}

std::shared_ptr<lane> chat_workshop::lane_of(const std::string& chat) {
  const std::lock_guard lock{mutex_};
  std::erase_if(lanes_, [](const auto& known) { return known.second.expired(); });
  auto own = lanes_[chat].lock();
  if (!own) lanes_[chat] = own = std::make_shared<lane>(runner_);
  return own;
}

/// A UUID, as the Claude Agent SDK's session ids are.
std::string chat_workshop::new_id() {
  auto id = transports::mint_secret();
  id[12] = '4';
  id[16] = 'a';
  for (const std::size_t at : {20, 16, 12, 8}) id.insert(at, 1, '-');
  return id;
}

milliseconds chat_workshop::wall_clock() const {
  return owner_->outside().wall_clock();
}

}  // namespace troupe::services
