#include "transports/store/database.hpp"

#include <sqlite3.h>

namespace troupe::transports {
namespace {

/// Lets go of its locks, and of the caller's text.
int rewind_statement(sqlite3_stmt* used) {
  sqlite3_reset(used);
  return sqlite3_clear_bindings(used);
}

}  // namespace

database::database(const std::string& path) : connection_(nullptr, sqlite3_close_v2) {
  constexpr int busy_timeout_ms = 5000;
  sqlite3* opened = nullptr;
  const int status = sqlite3_open_v2(path.c_str(), &opened, SQLITE_OPEN_READWRITE, nullptr);
  connection_.reset(opened);
  check(status);
  sqlite3_busy_timeout(opened, busy_timeout_ms);
}

std::vector<database::row> database::run(std::string_view sql,
                                         std::initializer_list<parameter> parameters) {
  // Some pragmas take effect when they are prepared.
  const auto in_use =
      sql.starts_with("PRAGMA") ? prepare(sql) : statement{prepared(sql), rewind_statement};
  auto* const raw = in_use.get();
  for (int index = 1; const auto& value : parameters) {
    if (const auto* text = std::get_if<std::string_view>(&value))
      check(sqlite3_bind_text64(raw, index++, text->empty() ? "" : text->data(), text->size(),
                                nullptr, SQLITE_UTF8));
    else
      check(sqlite3_bind_int64(raw, index++, std::get<std::int64_t>(value)));
  }
  std::vector<row> rows;
  int status = 0;
  while ((status = sqlite3_step(raw)) == SQLITE_ROW) {
    auto& columns = rows.emplace_back();
    for (int column = 0; column < sqlite3_column_count(raw); ++column) {
      const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(raw, column));
      columns.emplace_back(text != nullptr ? text : "", sqlite3_column_bytes(raw, column));
    }
  }
  check(status);
  return rows;
}

void database::run_script(const char* sql) {
  check(sqlite3_exec(connection_.get(), sql, nullptr, nullptr, nullptr));
}

bool database::has_moved() const {
  int moved = 0;
  sqlite3_file_control(connection_.get(), "main", SQLITE_FCNTL_HAS_MOVED, &moved);
  return moved != 0;
}

auto database::prepare(std::string_view sql) const -> statement {
  sqlite3_stmt* raw = nullptr;
  check(sqlite3_prepare_v2(connection_.get(), sql.data(), static_cast<int>(sql.size()), &raw,
                           nullptr));
  return {raw, sqlite3_finalize};
}

sqlite3_stmt* database::prepared(std::string_view sql) {
  auto known = statements_.find(sql);
  if (known == statements_.end()) known = statements_.emplace(sql, prepare(sql)).first;
  return known->second.get();
}

void database::check(int status) const {
  if (status == SQLITE_OK || status == SQLITE_DONE) return;
  if (sqlite3_extended_errcode(connection_.get()) == SQLITE_IOERR_SHMSIZE) throw no_room_to_share{};
  throw database_error(sqlite3_errmsg(connection_.get()), status == SQLITE_BUSY);
}

void database::roll_back() noexcept {
  sqlite3_exec(connection_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
}

}  // namespace troupe::transports
