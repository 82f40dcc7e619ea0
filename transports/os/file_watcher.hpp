#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include <troupe/result.hpp>

#include "transports/io/reactor.hpp"

namespace troupe::transports {

/// Calls `on_change`, on the reactor's thread, whenever one of `files` is written, replaced,
/// created or removed, until the returned handle is dropped. Follows symbolic links, and copes
/// with files and parent folders that do not exist yet. Thread-safe.
result<std::shared_ptr<void>> watch_files(reactor& io, std::vector<std::string> files,
                                          std::function<void()> on_change);

/// Gives a function like `watch_files`, whose callers share one inotify instance if they name the
/// same files. A user may have only 128 instances.
std::function<result<std::shared_ptr<void>>(std::vector<std::string>, std::function<void()>)>
make_shared_watcher(reactor& io);

}  // namespace troupe::transports
