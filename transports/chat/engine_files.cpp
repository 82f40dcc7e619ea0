#include "transports/chat/engine_files.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <system_error>
#include <vector>

#include "protocol/text/text.hpp"
#include "transports/os/random_secret.hpp"
#include "transports/store/database.hpp"

namespace troupe::transports {
namespace {

using file_path = std::filesystem::path;

/// Transcripts, tools' long results, task lists and saved files are all named after their session.
void delete_named_after(const file_path& folder, const std::string& session, int levels = 3) {
  // Other chats' engines make and remove folders meanwhile.
  std::error_code gone;
  for (const auto& entry : std::filesystem::directory_iterator{folder, gone}) {
    if (entry.path().filename().string().starts_with(session))
      std::filesystem::remove_all(entry.path());
    else if (levels > 1 && entry.is_directory(gone))
      delete_named_after(entry.path(), session, levels - 1);
  }
}

/// `opencode session delete` would leave the text in the file, and the tools' long results too.
void delete_opencode_rows(database& db, const file_path& data, const std::string& session) {
  const std::string family =
      "(WITH RECURSIVE family(id) AS"
      " (SELECT ?1 UNION SELECT session.id FROM session JOIN family ON parent_id = family.id)"
      " SELECT id FROM family)";
  const std::string outputs =
      "SELECT json_extract(data, '$.state.metadata.outputPath') FROM part"
      " WHERE instr(data, 'outputPath') AND session_id ";
  db.run("PRAGMA foreign_keys = ON");
  db.run("PRAGMA secure_delete = ON");
  // A fork's parts name the same files.
  const auto own_outputs = outputs + "IN " + family + " EXCEPT " + outputs + "NOT IN " + family;
  for (const auto& row : db.run(own_outputs, {session}))
    if (const auto name = file_path{row[0]}.filename(); name.string().starts_with("tool_"))
      std::filesystem::remove(data / "tool-output" / name);
  db.transact([&] {
    if (db.has_table("event_sequence"))
      db.run("DELETE FROM event_sequence WHERE aggregate_id IN " + family, {session});
    db.run("DELETE FROM session WHERE id IN " + family, {session});
  });
}

/// Takes from `files` those that a chat still names, or all while a tool may be writing one.
void keep_outputs_in_use(database& db, std::vector<file_path>& files) {
  if (!db.run("SELECT 1 FROM part WHERE json_extract(data, '$.state.status')"
              " IN ('pending', 'running') LIMIT 1")
           .empty())
    files.clear();
  if (files.empty()) return;
  for (const auto& row : db.run("SELECT data FROM part WHERE instr(data, 'tool_')"))
    std::erase_if(files, [&](const file_path& file) {
      return row[0].find(file.filename().string()) != std::string::npos;
    });
}

/// Earlier versions of the rows lie in the file's free space until it is rewritten.
bool rewrite_opencode_file(database& db, const file_path& file) {
  // A running OpenCode waits 5 s for a lock, so a large file is rewritten only when none runs.
  constexpr std::uintmax_t quick_bytes = std::uintmax_t{64} << 20U;
  try {
    if (std::filesystem::file_size(file) > quick_bytes) {
      db.set_busy_timeout({});
      db.run("PRAGMA locking_mode = EXCLUSIVE");
    }
    db.run_script("VACUUM");
    return db.run("PRAGMA wal_checkpoint(TRUNCATE)").at(0).at(0) == "0";
  } catch (const database_error&) {
    return false;
  }
}

bool delete_from_opencode(const file_path& data, const std::string& session) {
  if (!std::filesystem::exists(data)) return true;
  // The log has each command, and does not say whose it was.
  if (const auto log = data / "log/opencode.log"; std::filesystem::exists(log))
    std::filesystem::resize_file(log, 0);
  delete_named_after(data, session);
  // OpenCode can leave a long result in a file that no row names.
  std::vector<file_path> unused;
  std::error_code absent;
  for (const auto& entry : std::filesystem::directory_iterator{data / "tool-output", absent})
    if (entry.path().filename().string().starts_with("tool_")) unused.push_back(entry.path());
  bool is_cleared = true;
  for (const auto& entry : std::filesystem::directory_iterator{data}) {
    if (entry.path().extension() != ".db") continue;
    database db{entry.path()};
    delete_opencode_rows(db, data, session);
    keep_outputs_in_use(db, unused);
    is_cleared = rewrite_opencode_file(db, entry.path()) && is_cleared;
  }
  for (const auto& file : unused) std::filesystem::remove(file);
  return is_cleared;
}

}  // namespace

void write_account_file(const file_path& file, std::string_view text, std::filesystem::perms mode) {
  std::filesystem::create_directories(file.parent_path());
  const auto draft = file.string() + '.' + random_secret();
  if (!(std::ofstream{draft} << text << std::flush))
    throw std::system_error(errno, std::generic_category(), "cannot write " + draft);
  std::filesystem::permissions(draft, mode);
  std::filesystem::rename(draft, file);
}

bool is_engine_session(std::string_view engine, std::string_view name) {
  // Anything shorter could be the beginning of another file's name.
  constexpr std::size_t fewest_characters = 24;
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '-' || c == '_';
  };
  return (engine == "claude" || engine == "opencode") && name.size() >= fewest_characters &&
         std::ranges::all_of(name, is_plain);
}

result<bool> delete_engine_session(const std::string& engine, const std::string& account_dir,
                                   const std::string& session) {
  try {
    if (engine == "opencode") return delete_from_opencode(account_dir + "/data/opencode", session);
    delete_named_after(account_dir, session);
    return true;
  } catch (const std::exception& failure) {
    return error{errc::config,
                 protocol::escape_line("the engine's session " + session + " is still in " +
                                       account_dir + ": " + failure.what())};
  }
}

}  // namespace troupe::transports
