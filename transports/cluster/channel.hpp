#pragma once

#include <functional>
#include <memory>
#include <string>

#include <troupe/result.hpp>

namespace troupe::transports {

/// Carries chunks between two members of a cluster, in order, until either ends it. Thread-safe.
class channel {
 public:
  /// Called on any thread. Must not block.
  struct handlers {
    std::function<void(std::string chunk)> on_chunk;
    /// At most once, and after the last chunk.
    std::function<void()> on_end;
  };

  virtual ~channel() = default;

  /// The side that has dialled speaks first, and not before this.
  virtual void start(handlers notify) = 0;
  virtual void send(std::string chunk) = 0;
  virtual void close() = 0;
};

/// Makes lines. Thread-safe; its callbacks come on any thread and must not block.
class channel_factory {
 public:
  virtual ~channel_factory() = default;

  /// Until this is called, whoever dials is told to come back. `take` must start the line.
  virtual void accept_with(std::function<void(std::shared_ptr<channel>)> take) = 0;

  /// An error completes "cannot reach ADDRESS: ".
  virtual void dial(const std::string& address,
                    std::function<void(result<std::shared_ptr<channel>>)> done) = 0;

  /// Ends every line, and waits for the callbacks.
  virtual void close() = 0;
};

}  // namespace troupe::transports
