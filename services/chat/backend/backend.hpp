#pragma once

#include <atomic>
#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>

#include "actors/chat/services.hpp"
#include "actors/runtime/values.hpp"
#include "services/chat/backend/toolset.hpp"
#include "services/host/async/callbacks.hpp"
#include "transports/chat/engines.hpp"

namespace troupe::services {

/// The real outside of one chat desk: its transcripts, engines and threads.
class chat_backend final : public actors::chat_services,
                           public std::enable_shared_from_this<chat_backend> {
 public:
  /// With `any_project`, as in the daemon, each chat runs on its own project's configuration.
  chat_backend(std::shared_ptr<runtime> owner, transports::reactor& io, chats_options options,
               bool any_project);

  /// Once the desk has ended: waits for the engines and the threads.
  void finish();

  void with_transcripts(std::function<void(transports::transcripts&)> work) override;
  void check_options(chat_options options, actors::chat_origin from, reply done) override;
  void login(chat_options options, actors::chat_origin from, reply done) override;
  std::shared_ptr<void> list_models(chat_options options, actors::chat_origin from,
                                    reply done) override;
  std::unique_ptr<actors::engine_runner> make_engine_runner(const std::string& chat,
                                                            engine_event_handler on_event) override;
  void after_engine(const std::string& chat, std::function<void()> done) override;
  protocol::engine_limits engine_limits() const override {
    return {running_engines_, idle_engines_};
  }
  std::string project() const override { return project_; }
  std::string new_id() override;
  milliseconds wall_clock() const override;

  /// All that a session is opened with.
  struct session_plan {
    config configuration;
    chat_options options;
    std::shared_ptr<chat_engine> engine;
  };

  // For links. Each may block.
  result<session_plan> plan_session(chat_options options, const actors::chat_origin& origin);
  std::unique_ptr<chat_toolset> make_toolset(const chat_info& chat,
                                             const config& configuration) const;
  const runtime& owner() const { return *owner_; }

 private:
  result<actors::shared<config>> own_configuration();
  void note_limits(const config& configuration);
  std::shared_ptr<strand> strand_of(const std::string& chat);
  result<config> configuration_for(const actors::chat_origin& origin);
  /// Runs a task that may block or throw.
  void offload(reply done, std::function<actors::chat_outcome()> work);
  /// `finish` waits until each is dropped.
  std::shared_ptr<void> begin_activity();

  const std::shared_ptr<runtime> owner_;
  const bool any_project_;
  chats_options options_;
  transports::transcripts transcripts_;
  /// Written once, by the first task of the store's thread.
  std::string project_;
  std::atomic<std::size_t> running_engines_ = limits{}.running_engines;
  std::atomic<std::size_t> idle_engines_ = limits{}.idle_engines;
  transports::thread_pool store_thread_{1};
  /// Never the host's executor, whose thread may be the one that waits for a turn.
  const std::shared_ptr<callback_runner> runner_ = std::make_shared<callback_runner>(nullptr);

  std::mutex mutex_;
  std::condition_variable idle_;
  std::size_t activities_ = 0;
  /// So that a chat's next link begins after its last one has ended.
  std::map<std::string, std::weak_ptr<strand>> strands_;
};

}  // namespace troupe::services
