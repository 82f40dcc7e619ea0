#include "transports/store/store.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <atomic>
#include <cerrno>
#include <filesystem>
#include <mutex>
#include <optional>
#include <system_error>

#include "transports/store/log_files.hpp"
#include "transports/store/pin.hpp"
#include "transports/store/schema.hpp"
#include "transports/unique_fd.hpp"

namespace troupe::transports {
namespace {

std::int64_t milliseconds_ago(std::chrono::milliseconds age) {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return (std::chrono::duration_cast<std::chrono::milliseconds>(now) - age).count();
}

void make_private_folder(const std::filesystem::path& folder) {
  if (folder.empty() || std::filesystem::exists(folder)) return;
  make_private_folder(folder.parent_path());
  if (mkdir(folder.c_str(), S_IRWXU) != 0 && errno != EEXIST)
    throw std::system_error(errno, std::generic_category());
}

void create_private_file(const std::filesystem::path& path) {
  // Closing a descriptor would drop the locks that SQLite holds on the file for this process.
  static std::mutex one_at_a_time;
  const std::lock_guard lock{one_at_a_time};
  // Noted first, so that they cannot be those of a store that another process has just made.
  log_files orphans{path};
  orphans.note();
  if (std::filesystem::exists(path)) return;
  orphans.remove();
  make_private_folder(path.parent_path());
  if (!unique_fd{open(path.c_str(), O_CREAT | O_WRONLY | O_CLOEXEC, S_IRUSR | S_IWUSR)})
    throw std::system_error(errno, std::generic_category());
}

}  // namespace

class store::impl {
 public:
  impl(std::string path, std::function<void(const std::string&)> on_problem)
      : path_(std::move(path)), on_problem_(std::move(on_problem)) {}
  ~impl() { let_go_if_moved(); }

  /// Reading a store that does not exist finds nothing, and is no problem.
  result<void> use(bool writes, const std::function<void(database&)>& work,
                   bool keeps_row_numbers = false) {
    const std::lock_guard lock{mutex_};
    let_go_if_moved();
    if (keeps_row_numbers && row_numbers_lost_)
      return error{errc::config, "the store " + path_ +
                                     " was removed or replaced while in use; restart this program, "
                                     "or run `troupe daemon restart`"};
    // After one wait in vain, servers should not each pay for another.
    if ((writes || !database_) && std::chrono::steady_clock::now() < avoid_until_)
      return error{errc::config, problem_};
    try {
      if (!database_ && !writes && !std::filesystem::exists(path_)) return {};
      run(writes, work);
      row_numbers_kept_ = row_numbers_kept_ || keeps_row_numbers;
      return {};
    } catch (const std::exception& failure) {
      const auto* refusal = dynamic_cast<const database_error*>(&failure);
      if (refusal != nullptr && refusal->busy)
        avoid_until_ = std::chrono::steady_clock::now() + std::chrono::seconds{10};
      auto problem = "the store " + path_ + " cannot be used: " + failure.what();
      if (std::exchange(problem_, problem) != problem) on_problem_(problem);
      return error{errc::config, std::move(problem)};
    }
  }

  void save(const std::string& server,
            std::initializer_list<std::pair<std::string_view, std::string_view>> fields) {
    use(true, [&](database& db) {
      db.transact([&] {
        for (const auto& [field, value] : fields)
          db.run("INSERT OR REPLACE INTO server_memory VALUES (?, ?, ?, ?)",
                 {server, field, value, milliseconds_ago({})});
        // Entries change and projects go, so nobody else would ever remove these.
        db.run("DELETE FROM server_memory WHERE saved_at < ?", {milliseconds_ago(kept_for)});
      });
    });
  }

  /// For what is worth another wait.
  void stop_avoiding() {
    const std::lock_guard lock{mutex_};
    avoid_until_ = {};
  }

  const std::string& path() const { return path_; }

  std::chrono::milliseconds kept_for = std::chrono::days{90};
  std::atomic<bool> read_only = false;

 private:
  /// SQLite would go on with the old file, which nobody else sees.
  void let_go_if_moved() {
    if (!database_ || !database_->has_moved()) return;
    try {
      // Leaves the old file whole, in case it was only renamed.
      database_->run("PRAGMA wal_checkpoint(TRUNCATE)");
    } catch (const database_error&) {
      // The old file is of no more use either way.
    }
    database_.reset();
    log_files_.remove();
    row_numbers_lost_ = row_numbers_kept_;
  }

  void run(bool writes, const std::function<void(database&)>& work) {
    try {
      work(opened());
      log_files_.note();
      read_only = false;
    } catch (const no_room_to_share&) {
      read_only = true;
      if (writes || database_) throw;
      // Trust and logins must outlast a full disk, and a lone reader needs no shared index.
      database alone{path_};
      alone.run("PRAGMA locking_mode = EXCLUSIVE");
      migrate(alone, migrations());
      work(alone);
    }
  }

  database& opened() {
    if (database_) {
      // A newer Troupe can migrate the file while this one has it open.
      if (database_->run("PRAGMA user_version").at(0).at(0) != std::to_string(migrations().size()))
        migrate(*database_, migrations());
      return *database_;
    }
    if (is_pinned_below(path_, migrations().size()))
      throw database_error("an older Troupe's daemon uses it; run `troupe daemon restart`", false);
    create_private_file(path_);
    database fresh{path_};
    migrate(fresh, migrations());
    try {
      fresh.run("PRAGMA journal_mode = WAL");
      fresh.run("PRAGMA synchronous = NORMAL");
    } catch (const database_error& failure) {
      // The switch does not wait for others, and the store works without it.
      if (!failure.busy) throw;
    }
    return database_.emplace(std::move(fresh));
  }

  const std::string path_;
  const std::function<void(const std::string&)> on_problem_;
  std::mutex mutex_;
  std::optional<database> database_;
  log_files log_files_{path_};
  bool row_numbers_kept_ = false;
  bool row_numbers_lost_ = false;
  std::string problem_;
  std::chrono::steady_clock::time_point avoid_until_;
};

store::store(std::string path, std::function<void(const std::string&)> on_problem)
    : impl_(std::make_unique<impl>(std::move(path), std::move(on_problem))) {}

store::~store() = default;

server_memory store::recall(const std::string& server, std::chrono::milliseconds max_age) {
  server_memory found;
  impl_->use(false, [&](database& db) {
    impl_->kept_for = std::max(impl_->kept_for, max_age);
    for (auto& row : db.run("SELECT field, value FROM server_memory"
                            " WHERE server = ? AND (saved_at > ? OR field = 'log')",
                            {server, milliseconds_ago(max_age)})) {
      if (row[0] == "era") found.era = row[1];
      if (row[0] == "tools") found.tools = row[1];
      if (row[0] == "instructions") found.instructions = row[1];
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

void store::save_log(const std::string& server, const std::string& log) {
  impl_->save(server, {{"log", log}});
}

result<std::set<std::string, std::less<>>> store::trusted(const std::string& repository) {
  std::set<std::string, std::less<>> fingerprints;
  const auto read = impl_->use(false, [&](database& db) {
    for (auto& row : db.run("SELECT fingerprint FROM trust WHERE repository = ?", {repository}))
      fingerprints.insert(std::move(row[0]));
  });
  if (!read) return read.error();
  return fingerprints;
}

result<void> store::trust(const std::string& repository,
                          const std::vector<std::string>& fingerprints) {
  return impl_->use(true, [&](database& db) {
    db.transact([&] {
      for (const auto& fingerprint : fingerprints)
        db.run("INSERT OR IGNORE INTO trust VALUES (?, ?)", {repository, fingerprint});
    });
  });
}

result<std::string> store::credential(const credential_key& key) {
  std::string record;
  const auto read = impl_->use(false, [&](database& db) {
    for (auto& row :
         db.run("SELECT record FROM credential WHERE url = ? AND slot = ?", {key.url, key.slot}))
      record = std::move(row[0]);
  });
  if (!read) return read.error();
  return record;
}

result<void> store::save_credential(const credential_key& key, const std::string& record) {
  impl_->stop_avoiding();
  return impl_->use(true, [&](database& db) {
    // A refresh token that a power cut takes back has been used up all the same.
    db.run("PRAGMA synchronous = FULL");
    if (record.empty())
      db.run("DELETE FROM credential WHERE url = ? AND slot = ?", {key.url, key.slot});
    else
      db.run("INSERT OR REPLACE INTO credential VALUES (?, ?, ?)", {key.url, key.slot, record});
    db.run("PRAGMA synchronous = NORMAL");
  });
}

result<void> store::use(bool writes, const std::function<void(database&)>& work) {
  impl_->stop_avoiding();
  return impl_->use(writes, work, true);
}

result<void> store::prepare() {
  // Reading is enough for one that exists, and works even while another process is in the way.
  std::error_code ignored;
  return impl_->use(!std::filesystem::exists(path(), ignored), [](database&) {});
}

bool store::is_read_only() const {
  return impl_->read_only;
}

const std::string& store::path() const {
  return impl_->path();
}

}  // namespace troupe::transports
