#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>

#include <troupe/chat_engine.hpp>
#include <troupe/host.hpp>

#include "tests/chat/support/listener.hpp"
#include "tests/support/temp_dir.hpp"

namespace troupe::test {

/// An engine of the host's own that does what the test says. A prompt that begins with `echo `
/// is answered at once, and `throw` throws.
class puppet final : public chat_engine {
 public:
  struct call {
    /// `prompt TEXT`, `cancel`, `allow ID`, `deny ID` or `end`.
    std::string what;
    engine_setup setup;
    std::shared_ptr<engine_output> output;

    void stream(const std::string& delta) const { output->emit({.body = stream_event{{}, delta}}); }
    void write(content_block block) const {
      output->emit({.body = assistant_message{{std::move(block)}}});
    }
    void finish() const { output->emit({.body = turn_result{}}); }
  };

  std::unique_ptr<engine_session> open(engine_setup setup,
                                       std::shared_ptr<engine_output> output) override;

  /// Waits for the next call to any session, and throws unless it is `what`.
  call expect(const std::string& what);
  /// The same, but passes over sessions that end.
  call expect_after_ends(const std::string& what);

 private:
  class session;

  void note(call made);

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<call> calls_;
};

/// A host with a store, and chats on a puppet.
struct puppet_show {
  puppet_show() { restart(); }

  /// As another process would, on the same store.
  void restart();
  chat start(chat_options options = {});
  /// Restarts with a shell script in place of that engine's program.
  chat start_as(const std::string& name, const std::string& script);

  temp_dir home;
  temp_dir project;
  config setup{.project_dir = project.path(),
               .environment = string_map{{"PATH", "/usr/bin:/bin"}, {"TROUPE_HOME", home.path()}}};
  std::string store = home.path() / "troupe.db";
  std::shared_ptr<puppet> engine;
  std::optional<troupe::host> host;
  std::optional<troupe::chats> chats;
};

}  // namespace troupe::test
