#pragma once

#include <atomic>
#include <future>
#include <memory>

#include "actors/chat/services.hpp"
#include "actors/runtime/values.hpp"
#include "services/chat/backend/session_setup.hpp"
#include "services/chat/backend/toolset.hpp"
#include "services/host/async/callbacks.hpp"

namespace troupe::services {

/// Implements `chat_io` for one chat manager, with the real store, engines and threads.
class chat_backend final : public actors::chat_io {
 public:
  /// With `any_project`, as in the daemon, each chat runs on its own project's configuration.
  chat_backend(std::shared_ptr<runtime> owner, transports::reactor& loop, chats_options options,
               bool any_project);

  /// Waits for the engines and the threads. Call it once, after the manager has ended.
  void finish();

  void with_transcripts(std::function<void(transports::transcripts&)> work) override;
  void with_checkpoints(
      std::function<actors::chat_outcome(const transports::checkpoint_store&)> work,
      reply done) override;
  std::string folder_identity(const std::string& project) const override;
  void check_options(chat_options options, actors::chat_origin from, bool is_limited,
                     reply done) override;
  void login(chat_options options, actors::chat_origin from, reply done) override;
  std::shared_ptr<void> list_models(chat_options options, actors::chat_origin from,
                                    reply done) override;
  std::unique_ptr<actors::engine_runner> make_engine_runner(task on_stopped) override;
  protocol::engine_limits engine_limits() const override {
    return {running_engines_, idle_engines_};
  }
  std::string project() const override { return project_; }
  std::string new_id() override;
  milliseconds wall_clock() const override;

  /// Gives the project's chats an in-process server from their next turn on, unless they have one
  /// of that name or belong to a token with `allow`.
  void offer_server(const std::string& project, server_config entry);

  // The rest is for `engine_session_handle.cpp`. The first three functions may block.
  result<session_plan> plan_session(chat_options options, const actors::chat_origin& origin);
  std::unique_ptr<chat_toolset> make_toolset(const chat_info& chat, const std::string& started_by,
                                             const config& configuration,
                                             serving::elicitation_handler on_elicitation) const;
  transports::checkpoint_store checkpoints(const config& configuration) const;
  std::vector<server_config> offered_servers(const chat_info& chat) const;
  const actors::io_services& io() const;
  transports::reactor& reactor() const { return reactor_; }
  std::shared_ptr<strand> make_strand() const { return std::make_shared<strand>(pool_); }
  /// `finish` waits until every result of this function has been dropped.
  std::shared_ptr<void> work_guard() const { return weak_guard_.lock(); }

 private:
  result<actors::shared<config>> own_configuration();
  void note_limits(const config& configuration);
  result<config> configuration_for(const actors::chat_origin& origin);
  /// Plans a session on the pool, and answers with what `work` makes of the plan.
  void answer_from_plan(chat_options options, actors::chat_origin from, reply done,
                        std::function<actors::chat_outcome(const session_plan&)> work);

  const std::shared_ptr<runtime> owner_;
  transports::reactor& reactor_;
  const bool any_project_;
  chats_options options_;
  transports::transcripts transcripts_;
  /// The first task of the store's thread writes this, once.
  std::string project_;
  std::atomic<std::size_t> running_engines_ = limits{}.running_engines;
  std::atomic<std::size_t> idle_engines_ = limits{}.idle_engines;
  transports::thread_pool store_thread_{1};
  /// This is never the host's executor, whose thread may be the one that waits for a turn.
  const std::shared_ptr<callback_runner> pool_ = std::make_shared<callback_runner>(nullptr);

  mutable std::mutex offers_mutex_;
  std::map<std::string, std::vector<server_config>> offers_;

  std::future<void> guards_dropped_;
  std::shared_ptr<void> guard_;
  std::weak_ptr<void> weak_guard_;
};

}  // namespace troupe::services
