#include "transports/os/file_watcher.hpp"

#include <sys/inotify.h>
#include <sys/stat.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cstring>
#include <deque>
#include <filesystem>
#include <list>
#include <map>
#include <mutex>
#include <set>
#include <system_error>
#include <utility>

#include "transports/io/watched_fd.hpp"

namespace troupe::transports {
namespace {

namespace fs = std::filesystem;

constexpr std::uint32_t own_events = IN_MOVE_SELF | IN_DELETE_SELF;
constexpr std::uint32_t entry_events = IN_CREATE | IN_DELETE | IN_MOVE;
constexpr std::uint32_t content_events = IN_MODIFY | IN_ATTRIB | own_events;
constexpr int max_links = 40;

/// Something to watch. For `entry_events`, only the entry called `name` matters.
struct watch_point {
  fs::path path;
  std::uint32_t events = 0;
  std::string name;

  bool operator==(const watch_point&) const = default;
};

/// What the paths lead to now, and everything whose change could alter that.
struct path_snapshot {
  std::vector<watch_point> points;
  /// Device and inode for each path; zeros if there is no file.
  std::vector<std::pair<dev_t, ino_t>> targets;

  bool operator==(const path_snapshot&) const = default;

  /// Walks `file` as the kernel would. Folders that are only passed through are watched only for
  /// being moved or deleted, so that a busy folder causes no wake-ups.
  void add(const fs::path& file) {
    auto& target = targets.emplace_back();
    std::deque<fs::path> rest(file.begin(), file.end());
    fs::path folder;
    for (int links = 0; !rest.empty() && links <= max_links;) {
      const auto name = std::move(rest.front());
      rest.pop_front();
      const auto path = folder / name;
      struct stat found {};
      const bool exists = lstat(path.c_str(), &found) == 0;
      if (exists && S_ISDIR(found.st_mode) && !rest.empty()) {
        points.push_back({path, own_events, {}});
        folder = path;
        continue;
      }
      points.push_back({folder, entry_events, name});
      if (exists && S_ISLNK(found.st_mode)) {
        std::error_code gone;
        const auto link = fs::read_symlink(path, gone);
        rest.insert(rest.begin(), link.begin(), link.end());
        ++links;
        continue;
      }
      if (exists && rest.empty()) {
        points.push_back({path, content_events, {}});
        target = {found.st_dev, found.st_ino};
      }
      return;
    }
  }
};

/// Watches a list of files with one inotify instance, and moves its watches as the paths change.
class inotify_watcher : public std::enable_shared_from_this<inotify_watcher> {
 public:
  inotify_watcher(std::vector<std::string> files, std::function<void()> on_change)
      : files_(std::move(files)), on_change_(std::move(on_change)) {}

  /// Throws `std::system_error`.
  void open(reactor& io) {
    for (auto& file : files_) file = fs::absolute(file);
    unique_fd fd{inotify_init1(IN_NONBLOCK | IN_CLOEXEC)};
    if (!fd) throw std::system_error(errno, std::generic_category(), "inotify_init");
    inotify_.open(io, std::move(fd));
    if (!place_watches()) throw std::runtime_error("the limit on inotify watches was reached");
  }

  void await_events() {
    inotify_.when(watched_fd::event::readable, [self = shared_from_this()] {
      const bool changed = self->read_events();
      self->await_events();
      if (changed && !self->dropped_) self->on_change_();
    });
  }

  void drop(reactor& io) {
    dropped_ = true;
    io.post([self = shared_from_this()] { self->inotify_.close(); });
  }

 private:
  struct interest {
    bool is_file = false;
    std::set<std::string, std::less<>> names;
  };

  path_snapshot look() const {
    path_snapshot now;
    for (const auto& file : files_) now.add(file);
    return now;
  }

  /// False if the system's limit left something unwatched.
  bool place_watches() {
    bool complete = true;
    // Repeats if something changed between looking at it and watching it.
    for (auto now = look();;) {
      seen_ = std::move(now);
      const auto before = std::exchange(watches_, {});
      for (const auto& [path, events, name] : seen_.points) {
        const int id = inotify_add_watch(inotify_.get(), path.c_str(), events | IN_MASK_ADD);
        if (id < 0) {
          complete = complete && errno != ENOSPC;
          continue;
        }
        watches_[id].is_file |= events == content_events;
        watches_[id].names.insert(name);
      }
      for (const auto& [id, unused] : before) {
        if (!watches_.contains(id)) inotify_rm_watch(inotify_.get(), id);
      }
      now = look();
      if (now == seen_) return complete;
    }
  }

  /// Whether a file changed.
  bool read_events() {
    std::array<char, 16384> buffer;
    const auto size = read(inotify_.get(), buffer.data(), buffer.size());
    bool touched = false;
    bool relevant = false;
    for (ssize_t at = 0; at < size;) {
      inotify_event event;
      std::memcpy(&event, &buffer[at], sizeof event);
      const std::string_view name = event.len == 0 ? "" : &buffer[at + sizeof event];
      at += static_cast<ssize_t>(sizeof event + event.len);
      touched |= (event.mask & IN_Q_OVERFLOW) != 0;
      const auto watch = watches_.find(event.wd);
      if (watch == watches_.end()) continue;
      touched |= watch->second.is_file;
      relevant |= name.empty() || watch->second.names.contains(name);
    }
    if (!touched && !relevant) return false;
    const auto before = seen_.targets;
    place_watches();
    return touched || seen_.targets != before;
  }

  std::vector<std::string> files_;
  std::function<void()> on_change_;
  watched_fd inotify_;
  path_snapshot seen_;
  std::map<int, interest> watches_;
  std::atomic<bool> dropped_{false};
};

/// One watch on a list of files, and all its listeners.
struct shared_watch {
  std::mutex mutex;
  std::list<std::function<void()>> listeners;
  std::shared_ptr<void> watch;

  void tell() {
    const std::lock_guard lock{mutex};
    for (const auto& listener : listeners) listener();
  }
};

/// Finds or starts the `shared_watch` for a list of files.
class shared_watches {
 public:
  explicit shared_watches(reactor& io) : io_(io) {}

  result<std::shared_ptr<void>> join(const std::vector<std::string>& files,
                                     std::function<void()> on_change) {
    const std::lock_guard lock{mutex_};
    std::erase_if(by_files_, [](const auto& item) { return item.second.expired(); });
    auto joined = by_files_[files].lock();
    if (!joined) {
      by_files_[files] = joined = std::make_shared<shared_watch>();
      auto watch = watch_files(io_, files, [weak = std::weak_ptr{joined}] {
        if (const auto present = weak.lock()) present->tell();
      });
      if (!watch) return watch;
      joined->watch = std::move(*watch);
    }
    const std::lock_guard adding{joined->mutex};
    const auto position = joined->listeners.insert(joined->listeners.end(), std::move(on_change));
    return std::shared_ptr<void>{joined.get(), [joined, position](void*) {
                                   const std::lock_guard leaving{joined->mutex};
                                   joined->listeners.erase(position);
                                 }};
  }

 private:
  reactor& io_;
  std::mutex mutex_;
  std::map<std::vector<std::string>, std::weak_ptr<shared_watch>> by_files_;
};

}  // namespace

std::function<result<std::shared_ptr<void>>(std::vector<std::string>, std::function<void()>)>
make_shared_watcher(reactor& io) {
  return std::bind_front(&shared_watches::join, std::make_shared<shared_watches>(io));
}

result<std::shared_ptr<void>> watch_files(reactor& io, std::vector<std::string> files,
                                          std::function<void()> on_change) {
  auto state = std::make_shared<inotify_watcher>(std::move(files), std::move(on_change));
  try {
    state->open(io);
  } catch (const std::runtime_error& failure) {
    return error{errc::limit, std::string{"files cannot be watched: "} + failure.what()};
  }
  io.post([state] { state->await_events(); });
  return std::shared_ptr<void>{state.get(), [state, &io](void*) { state->drop(io); }};
}

}  // namespace troupe::transports
