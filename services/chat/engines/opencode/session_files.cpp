#include "services/chat/engines/opencode/session_files.hpp"

#include <filesystem>
#include <system_error>
#include <vector>

#include "services/chat/engines/account_files.hpp"
#include "transports/store/database.hpp"

namespace troupe::services {
namespace {

using file_path = std::filesystem::path;

/// `opencode session delete` would leave the text in the file, and the tools' long results too.
void delete_opencode_rows(transports::database& db, const file_path& data,
                          const std::string& session) {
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

/// Removes from the list `files` those that a chat still refers to. Empties the list while a tool
/// may be writing one of them.
void keep_outputs_in_use(transports::database& db, std::vector<file_path>& files) {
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
bool rewrite_opencode_file(transports::database& db, const file_path& file) {
  // A running OpenCode waits 5 s for a lock, so a large file is rewritten only when none runs.
  constexpr std::uintmax_t quick_bytes = std::uintmax_t{64} << 20U;
  try {
    if (std::filesystem::file_size(file) > quick_bytes) {
      db.set_busy_timeout({});
      db.run("PRAGMA locking_mode = EXCLUSIVE");
    }
    db.run_script("VACUUM");
    return db.run("PRAGMA wal_checkpoint(TRUNCATE)").at(0).at(0) == "0";
  } catch (const transports::database_error&) {
    return false;
  }
}

}  // namespace

bool delete_opencode_session(const std::string& account_dir, const std::string& session) {
  const file_path data = account_dir + "/data/opencode";
  if (!std::filesystem::exists(data)) return true;
  // The log has every command, but does not say which session ran it.
  if (const auto log = data / "log/opencode.log"; std::filesystem::exists(log))
    std::filesystem::resize_file(log, 0);
  delete_files_named_after(data, session);
  // OpenCode can leave a long result in a file that no row names.
  std::vector<file_path> unused;
  std::error_code absent;
  for (const auto& entry : std::filesystem::directory_iterator{data / "tool-output", absent})
    if (entry.path().filename().string().starts_with("tool_")) unused.push_back(entry.path());
  bool is_cleared = true;
  for (const auto& entry : std::filesystem::directory_iterator{data}) {
    if (entry.path().extension() != ".db") continue;
    transports::database db{entry.path()};
    delete_opencode_rows(db, data, session);
    keep_outputs_in_use(db, unused);
    is_cleared = rewrite_opencode_file(db, entry.path()) && is_cleared;
  }
  for (const auto& file : unused) std::filesystem::remove(file);
  return is_cleared;
}

}  // namespace troupe::services
