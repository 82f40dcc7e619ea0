#pragma once

#include <functional>
#include <memory>
#include <string>

#include <troupe/result.hpp>

namespace troupe::transports {

/// Carries chunks between two members of a cluster, in order, until either ends it. Thread-safe.
class channel {
 public:
  /// These are called on any thread, and must not block.
  struct handlers {
    std::function<void(std::string chunk)> on_chunk;
    /// Is called at most once, and after the last chunk.
    std::function<void()> on_end;
  };

  virtual ~channel() = default;

  /// The side that has dialled sends first, and only after it has called this.
  virtual void start(handlers notify) = 0;
  virtual void send(std::string chunk) = 0;
  virtual void close() = 0;
};

/// Dials and accepts channels. Thread-safe; its callbacks come on any thread and must not block.
class channel_factory {
 public:
  virtual ~channel_factory() = default;

  /// Until this is called, every caller is refused. `take` must start the channel.
  virtual void accept_with(std::function<void(std::shared_ptr<channel>)> take) = 0;

  /// An error's message is worded to follow "cannot reach ADDRESS: ".
  virtual void dial(const std::string& address,
                    std::function<void(result<std::shared_ptr<channel>>)> done) = 0;

  /// Ends every channel, and waits for the callbacks.
  virtual void close() = 0;
};

}  // namespace troupe::transports
