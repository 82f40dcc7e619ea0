// Removing a chat: its rows, the space that they took, and the engine's own copy.

#include "transports/chat/transcripts.hpp"
#include "transports/store/disk_space.hpp"

namespace troupe::transports {

/// The session may also be given as an engine's saved state, which begins with its name.
void transcripts::note_engine_session(database& db, const chat_record& record,
                                      const engine_session_name& name) const {
  const auto& options = record.info.options;
  const auto session = name.session.substr(0, name.session.find(' '));
  if (session_files_ && session_files_->can_remove(options.engine, session))
    db.run("INSERT OR IGNORE INTO engine_session VALUES (?, ?, ?, ?)",
           {record.info.id, options.engine, name.account, session});
}

/// The chat's row goes first, so that nobody finds a part of it if the process ends meanwhile.
result<void> transcripts::remove(const chat_record& record) {
  if (file_) release_reserved_space(file_->path());
  auto removed = use(access::stream, [&](database& db) {
    note_engine_session(db, record, {record.info.options.account, record.engine_state});
    db.run("DELETE FROM chat_turn WHERE chat = ?", {record.number});
    db.run("DELETE FROM chat WHERE id = ?", {record.info.id});
  });
  result<void> cleared;
  if (removed) {
    // On a full disk, each of the two deletions may need the space that the other frees.
    delete_unused_engine_sessions();
    cleared = delete_unused_events();
    if (cleared) cleared = delete_unused_engine_sessions();
  }
  if (file_) reserve_space(file_->path());
  if (cleared) return removed;
  return error{errc::config, "chat " + record.info.id + " was removed, but not all of its text: " +
                                 cleared.error().message +
                                 "; the next `troupe chat remove` tries again"};
}

result<void> transcripts::delete_unused_events() {
  return use(access::steps, [&](database& db) {
    const auto removed = db.run(
        "SELECT chat FROM chat_prompt UNION SELECT chat FROM chat_event WHERE sequence = 1"
        " EXCEPT SELECT number FROM chat");
    delete_and_shrink(db, [&](std::int64_t most_rows) {
      for (const auto& row : removed) {
        const std::int64_t chat = std::stoll(row[0]);
        db.run("DELETE FROM chat_prompt WHERE chat = ?", {chat});
        // The first event goes last, because the query above finds a removed chat by it.
        db.run(
            "DELETE FROM chat_event WHERE rowid IN"
            " (SELECT rowid FROM chat_event WHERE chat = ? ORDER BY sequence DESC LIMIT ?)",
            {chat, most_rows});
        if (db.changes() > 0) return db.changes();
      }
      return 0;
    });
  });
}

result<void> transcripts::delete_unused_engine_sessions() {
  if (!session_files_) return {};
  std::vector<database::row> unused;
  auto outcome = use(access::read, [&](database& db) {
    unused = db.run(
        "SELECT DISTINCT engine, account, session FROM engine_session WHERE session NOT IN"
        " (SELECT session FROM engine_session JOIN chat ON chat = id"
        "  UNION SELECT substr(engine_state, 1, instr(engine_state, ' ') - 1) FROM chat)");
  });
  for (const auto& row : unused) {
    const auto gone = session_files_->remove(row[0], row[1], row[2]);
    if (!gone) outcome = gone.error();
    if (!gone || !*gone) continue;
    use(access::write,
        [&](database& db) { db.run("DELETE FROM engine_session WHERE session = ?", {row[2]}); });
  }
  return outcome;
}

}  // namespace troupe::transports
