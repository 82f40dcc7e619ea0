#include "transports/store/store.hpp"

#include <atomic>
#include <condition_variable>
#include <filesystem>
#include <mutex>
#include <thread>

#include "transports/os/clocks.hpp"
#include "transports/store/schema.hpp"
#include "transports/store/store_connection.hpp"
#include "transports/store/write_mark.hpp"
#include "transports/threads/runtime_thread.hpp"

namespace troupe::transports {
namespace {

std::int64_t milliseconds_ago(std::chrono::milliseconds age) {
  return (wall_time() - age).count();
}

bool only_reads(store::access how) {
  return how == store::access::read || how == store::access::as_it_is;
}

}  // namespace

class store::impl {
 public:
  using task = std::function<void(database&)>;

  impl(std::string path, std::function<void(const std::string&)> on_problem)
      : path_(std::move(path)), on_problem_(std::move(on_problem)) {}

  ~impl() {
    std::unique_lock lock{mutex_};
    close();
    lock.unlock();
    if (closer_.joinable()) closer_.join();
  }

  /// Reading a store that does not exist finds nothing, and is no problem.
  result<void> use(access how, const task& work) {
    const std::lock_guard lock{mutex_};
    close_if_moved();
    // After one wait for the lock has timed out, the next uses fail at once instead of waiting too.
    if ((!only_reads(how) || reads_are_locked_out_) && clock::now() < avoid_until_)
      return error{errc::config, problem_};
    try {
      run(how, work, database::usual_busy_timeout);
      return {};
    } catch (const std::exception& failure) {
      if (is_busy(failure)) {
        avoid_until_ = clock::now() + std::chrono::seconds{10};
        reads_are_locked_out_ = only_reads(how);
      }
      return report(failure);
    }
  }

  /// Waits between its tries without the mutex, so that others can read.
  result<void> use_with_retries(access how, const task& work) {
    constexpr std::chrono::milliseconds pause{20};
    constexpr std::chrono::seconds longest_wait{30};
    for (auto began = clock::now();; std::this_thread::sleep_for(pause)) {
      const std::lock_guard lock{mutex_};
      close_if_moved();
      if (row_numbers_lost_)
        return error{errc::config, "the store " + path_ +
                                       " was removed or replaced while in use; restart this "
                                       "program, or run `troupe daemon restart`"};
      try {
        run(how, work, pause);
        row_numbers_kept_ = row_numbers_kept_ || open_ != nullptr;
        return {};
      } catch (const std::exception& failure) {
        if (!is_busy(failure)) return report(failure);
        // The writes that were queued behind one that gave up have waited just as long.
        const bool was_queued = began < gave_up_at_ + std::chrono::seconds{1};
        if (!was_queued && clock::now() < began + longest_wait) continue;
        gave_up_at_ = clock::now();
        return report(failure);
      }
    }
  }

  void save(const std::string& server,
            std::initializer_list<std::pair<std::string_view, std::string_view>> fields) {
    use(access::cache, [&](database& db) {
      for (const auto& [field, value] : fields)
        db.run("INSERT OR REPLACE INTO server_memory VALUES (?, ?, ?, ?)",
               {server, field, value, milliseconds_ago({})});
      // Entries change and projects go, so nobody else would ever remove these.
      db.run("DELETE FROM server_memory WHERE saved_at < ?", {milliseconds_ago(kept_for)});
    });
  }

  /// Lets the next use wait for the lock again, even after a recent timeout.
  void stop_avoiding() {
    const std::lock_guard lock{mutex_};
    avoid_until_ = {};
  }

  const std::string& path() const { return path_; }

  std::chrono::milliseconds kept_for = std::chrono::days{90};
  std::atomic<bool> read_only = false;

 private:
  using clock = std::chrono::steady_clock;

  static bool is_busy(const std::exception& failure) {
    const auto* refusal = dynamic_cast<const database_error*>(&failure);
    return refusal != nullptr && refusal->why == database_error::cause::busy;
  }

  error report(const std::exception& failure) {
    auto problem = "the store " + path_ + " cannot be used: " + failure.what();
    if (std::exchange(problem_, problem) != problem) on_problem_(problem);
    return {errc::config, std::move(problem)};
  }

  /// SQLite would go on with the old file, which nobody else sees.
  void close_if_moved() {
    if (!main_file_.has_moved()) return;
    close();
    main_file_.forget();
    row_numbers_lost_ = row_numbers_kept_;
  }

  void run(access how, const task& work, std::chrono::milliseconds busy_timeout) {
    if (!open_ && only_reads(how) && !std::filesystem::exists(path_)) return;
    if (!open_ && is_write_protected(path_)) {
      read_only = true;
      if (how == access::cache) return;
      if (!only_reads(how))
        throw database_error("it or its folder is read-only; make both writable");
      return run_on(*connect(), how, work);
    }
    try {
      keep_open(how).file().set_busy_timeout(busy_timeout);
      run_on(*open_, how, work);
      read_only = false;
    } catch (const database_error& failure) {
      if (failure.why != database_error::cause::full) throw;
      read_only = true;
      close();
      if (!only_reads(how)) throw;
      // Trust and logins must outlast a full disk, and a lone reader needs no shared index.
      const auto alone = connect();
      alone->file().run("PRAGMA locking_mode = EXCLUSIVE");
      run_on(*alone, how, work);
    }
  }

  static void run_on(store_connection& connection, access how, const task& work) {
    if (how == access::as_it_is) return work(connection.file());
    if (how == access::read) return work(connection.for_reading());
    auto& db = connection.for_writing();
    if (how == access::steps) return work(db);
    // A refresh token that a power cut takes back has been used up all the same.
    if (how == access::durable) db.run("PRAGMA synchronous = FULL");
    db.transact([&] {
      work(db);
      renew_write_mark(db);
    });
    if (how == access::durable) db.run("PRAGMA synchronous = NORMAL");
    if (how == access::write || how == access::durable) db.checkpoint();
  }

  std::unique_ptr<store_connection> connect() {
    return std::make_unique<store_connection>(path_, [this](const std::string& moved_to) {
      on_problem_("the write-ahead log beside the store " + path_ +
                  " was another file's, so it was not applied; it is now " + moved_to +
                  ", which you can delete");
    });
  }

  /// Closing writes to the disk, so uses that follow each other share one connection.
  store_connection& keep_open(access how) {
    using std::chrono::milliseconds;
    close_at_ = clock::now() + (how == access::stream ? milliseconds{2000} : milliseconds{100});
    if (open_) return *open_;
    create_store_file(path_);
    main_file_.note();
    open_ = connect();
    if (has_closer_) return *open_;
    if (closer_.joinable()) closer_.join();
    closer_ = start_runtime_thread("troupe-store", [this] { close_when_idle(); });
    has_closer_ = true;
    return *open_;
  }

  void close_when_idle() {
    constexpr std::chrono::milliseconds longest_sleep{100};
    std::unique_lock lock{mutex_};
    // A later use may bring the time forward.
    while (open_ && clock::now() < close_at_)
      closed_.wait_until(lock, std::min(close_at_, clock::now() + longest_sleep));
    open_.reset();
    has_closer_ = false;
  }

  void close() {
    open_.reset();
    closed_.notify_all();
  }

  const std::string path_;
  const std::function<void(const std::string&)> on_problem_;
  std::mutex mutex_;
  std::unique_ptr<store_connection> open_;
  file_identity main_file_{path_};
  bool row_numbers_kept_ = false;
  bool row_numbers_lost_ = false;

  clock::time_point close_at_;
  std::condition_variable closed_;
  std::thread closer_;
  bool has_closer_ = false;

  std::string problem_;
  clock::time_point avoid_until_;
  bool reads_are_locked_out_ = false;
  clock::time_point gave_up_at_ = clock::time_point::min();
};

store::store(std::string path, std::function<void(const std::string&)> on_problem)
    : impl_(std::make_unique<impl>(std::move(path), std::move(on_problem))) {}

store::~store() = default;

server_record store::load_server(const std::string& server, std::chrono::milliseconds max_age) {
  server_record found;
  impl_->use(access::read, [&](database& db) {
    impl_->kept_for = std::max(impl_->kept_for, max_age);
    for (auto& row : db.run("SELECT field, value FROM server_memory"
                            " WHERE server = ? AND (saved_at > ? OR field = 'log')",
                            {server, milliseconds_ago(max_age)})) {
      if (row[0] == "era") found.era = row[1];
      if (row[0] == "tools") found.tools = row[1];
      if (row[0] == "instructions") found.instructions = row[1];
      if (row[0] == "lists") found.lists = row[1];
      if (row[0] == "written") found.is_written = !row[1].empty();
      if (row[0] == "writers") found.writers = row[1];
      if (row[0] == "log") found.log = row[1];
    }
  });
  return found;
}

void store::save_era(const std::string& server, const std::string& era) {
  impl_->save(server, {{"era", era}});
}

void store::save_tools(const std::string& server, const std::string& tools,
                       const std::string& instructions) {
  impl_->save(server, {{"tools", tools}, {"instructions", instructions}});
}

void store::save_lists(const std::string& server, const std::string& lists) {
  impl_->save(server, {{"lists", lists}});
}

void store::save_written(const std::string& state_key, bool is_written) {
  impl_->save(state_key, {{"written", is_written ? "yes" : ""}});
}

void store::save_writers(const std::string& server, const std::string& writers) {
  impl_->save(server, {{"writers", writers}});
}

void store::save_log(const std::string& server, const std::string& log) {
  impl_->save(server, {{"log", log}});
}

result<std::set<std::string, std::less<>>> store::trusted(const std::string& repository) {
  std::set<std::string, std::less<>> fingerprints;
  const auto read = impl_->use(access::read, [&](database& db) {
    for (auto& row : db.run("SELECT fingerprint FROM trust WHERE repository = ?", {repository}))
      fingerprints.insert(std::move(row[0]));
  });
  if (!read) return read.error();
  return fingerprints;
}

result<void> store::trust(const std::string& repository,
                          const std::vector<std::string>& fingerprints) {
  return impl_->use(access::write, [&](database& db) {
    for (const auto& fingerprint : fingerprints)
      db.run("INSERT OR IGNORE INTO trust VALUES (?, ?)", {repository, fingerprint});
  });
}

result<void> store::revoke(const std::string& repository,
                           const std::vector<std::string>& fingerprints) {
  return impl_->use(access::durable, [&](database& db) {
    for (const auto& fingerprint : fingerprints)
      db.run("DELETE FROM trust WHERE repository = ? AND fingerprint = ?",
             {repository, fingerprint});
  });
}

result<std::string> store::credential(const credential_key& key) {
  std::string record;
  const auto read = impl_->use(access::read, [&](database& db) {
    for (auto& row :
         db.run("SELECT record FROM credential WHERE url = ? AND slot = ?", {key.url, key.slot}))
      record = std::move(row[0]);
  });
  if (!read) return read.error();
  return record;
}

result<void> store::save_credential(const credential_key& key, const std::string& record) {
  impl_->stop_avoiding();
  return impl_->use(access::durable, [&](database& db) {
    if (record.empty())
      db.run("DELETE FROM credential WHERE url = ? AND slot = ?", {key.url, key.slot});
    else
      db.run("INSERT OR REPLACE INTO credential VALUES (?, ?, ?)", {key.url, key.slot, record});
  });
}

result<void> store::use(access how, const std::function<void(database&)>& work) {
  return impl_->use_with_retries(how, work);
}

result<void> store::prepare() {
  // Reading is enough for one that exists, and works even while another process is in the way.
  std::error_code ignored;
  return impl_->use(std::filesystem::exists(path(), ignored) ? access::read : access::write,
                    [](database&) {});
}

bool store::is_read_only() const {
  return impl_->read_only;
}

const std::string& store::path() const {
  return impl_->path();
}

}  // namespace troupe::transports
