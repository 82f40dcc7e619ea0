#include "services/web/files/folder_watcher.hpp"

#include <sys/inotify.h>
#include <unistd.h>

#include <array>

namespace troupe::web {

void folder_watcher::watch(const std::string& folder) {
  constexpr std::size_t most_watches = 1000;
  if (!inotify_) {
    transports::unique_fd made{inotify_init1(IN_NONBLOCK | IN_CLOEXEC)};
    if (!made) return;
    inotify_.open(io_, std::move(made));
    await_change();
  }
  const int added =
      inotify_add_watch(inotify_.get(), folder.c_str(),
                        IN_ONLYDIR | IN_CREATE | IN_DELETE | IN_MOVE | IN_MODIFY | IN_ATTRIB);
  if (added < 0) return;
  std::erase(watches_, added);
  watches_.push_back(added);
  if (watches_.size() <= most_watches) return;
  inotify_rm_watch(inotify_.get(), watches_.front());
  watches_.pop_front();
}

void folder_watcher::stop() {
  inotify_.close();
  watches_.clear();
  pause_.cancel();
}

void folder_watcher::await_change() {
  inotify_.when(transports::watched_fd::event::readable, [this] {
    pause_.set_in(std::chrono::milliseconds{50}, [this] {
      std::array<char, 65536> events;
      if (read(inotify_.get(), events.data(), events.size()) > 0) on_change_();
      await_change();
    });
  });
}

}  // namespace troupe::web
