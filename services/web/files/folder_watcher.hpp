#pragma once

#include <deque>
#include <functional>
#include <string>

#include "transports/io/timer.hpp"
#include "transports/io/watched_fd.hpp"

namespace troupe::web {

/// Reports changes in the folders that pages have looked at last, at most 20 times a second. Lives
/// on the reactor's thread.
class folder_watcher {
 public:
  folder_watcher(transports::reactor& io, std::function<void()> on_change)
      : io_(io), on_change_(std::move(on_change)), pause_(io) {}

  /// Where the system allows no watch, this does nothing, and the page's own timer finds changes.
  void watch(const std::string& folder);
  void stop();

 private:
  void await_change();

  transports::reactor& io_;
  std::function<void()> on_change_;
  transports::watched_fd inotify_;
  std::deque<int> watches_;
  transports::timer pause_;
};

}  // namespace troupe::web
