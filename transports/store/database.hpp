#pragma once

#include <chrono>
#include <cstdint>
#include <initializer_list>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

struct sqlite3;
struct sqlite3_stmt;

namespace troupe::transports {

/// A failure of SQLite, or a store that must not be used.
struct database_error : std::runtime_error {
  enum class cause : std::uint8_t {
    other,
    busy,  ///< Another process was in the way.
    full   ///< The disk is full, perhaps only for the index that the processes share.
  };

  explicit database_error(const std::string& message, cause what = cause::other)
      : std::runtime_error(message), why(what) {}

  cause why;
};

/// One SQLite connection. Every member throws `database_error`.
class database {
 public:
  using parameter = std::variant<std::string_view, std::int64_t>;
  using row = std::vector<std::string>;

  enum class mode : std::uint8_t {
    read_write,
    /// Creates no file and takes no lock. Requires a write-ahead log.
    read_with_log,
    /// The same for the main file alone, whether or not it has a log.
    read_without_log
  };

  static constexpr std::chrono::milliseconds usual_busy_timeout{5000};

  /// The file must exist.
  explicit database(const std::string& path, mode how = mode::read_write);

  /// How long a statement waits for another process's lock.
  void set_busy_timeout(std::chrono::milliseconds timeout);

  /// Runs one statement, and keeps it prepared: values belong in `parameters`.
  std::vector<row> run(std::string_view sql, std::initializer_list<parameter> parameters = {});
  void run_script(const char* sql);

  /// How many rows the last statement changed.
  int changes() const;
  bool has_table(std::string_view name);

  /// Moves the write-ahead log into the main file and empties it, as far as that needs no wait.
  /// What is left stays safe in the log, so this never throws.
  void checkpoint() noexcept;

  /// Runs `work` as one write transaction.
  template <class Work>
  void transact(Work work) {
    run("BEGIN IMMEDIATE");
    try {
      work();
      run("COMMIT");
    } catch (...) {
      roll_back();
      throw;
    }
  }

 private:
  using statement = std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>;

  statement prepare(std::string_view sql) const;
  sqlite3_stmt* prepared(std::string_view sql);
  void check(int status) const;
  void roll_back() noexcept;

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
  std::chrono::milliseconds busy_timeout_{0};
  std::map<std::string, statement, std::less<>> statements_;
};

}  // namespace troupe::transports
