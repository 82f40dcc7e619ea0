#include "transports/store/schema.hpp"

#include <array>

namespace troupe::transports {
namespace {

/// "Trpe", in the file's header.
constexpr std::string_view application_id = "1416786021";

constexpr std::array<const char*, 5> scripts_so_far{R"(
  CREATE TABLE server_memory (
    server TEXT NOT NULL,
    field TEXT NOT NULL,
    value TEXT NOT NULL,
    saved_at INTEGER NOT NULL,
    PRIMARY KEY (server, field));
  CREATE INDEX server_memory_by_age ON server_memory (saved_at);
  CREATE TABLE trust (
    repository TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    PRIMARY KEY (repository, fingerprint));
)",
                                                    R"(
  CREATE TABLE credential (
    url TEXT NOT NULL,
    slot TEXT NOT NULL,
    record TEXT NOT NULL,
    PRIMARY KEY (url, slot));
)",
                                                    R"(
  CREATE TABLE chat (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    project TEXT NOT NULL,
    options TEXT NOT NULL,
    forked_from TEXT NOT NULL,
    title TEXT NOT NULL,
    state INTEGER NOT NULL,
    turns INTEGER NOT NULL,
    last_sequence INTEGER NOT NULL,
    updated INTEGER NOT NULL,
    engine_state TEXT NOT NULL,
    shares_engine_state INTEGER NOT NULL);
  CREATE TABLE chat_event (
    chat INTEGER NOT NULL,
    sequence INTEGER NOT NULL,
    turn INTEGER NOT NULL,
    message TEXT NOT NULL,
    PRIMARY KEY (chat, sequence));
  CREATE INDEX chat_event_by_turn ON chat_event (chat, turn, sequence);
  CREATE TABLE chat_prompt (
    chat INTEGER NOT NULL,
    turn INTEGER NOT NULL,
    message TEXT NOT NULL,
    PRIMARY KEY (chat, turn));
)",
                                                    R"(
  ALTER TABLE chat ADD COLUMN owner TEXT NOT NULL DEFAULT '';
  CREATE TABLE engine_session (
    chat TEXT NOT NULL,
    engine TEXT NOT NULL,
    account TEXT NOT NULL,
    session TEXT NOT NULL,
    PRIMARY KEY (chat, session));
  CREATE TABLE write_mark (mark TEXT NOT NULL);
  INSERT INTO write_mark VALUES ('write-mark:' || hex(zeroblob(16)) || hex(randomblob(16)));
)",
                                                    R"(
  ALTER TABLE chat ADD COLUMN head INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE chat ADD COLUMN cost REAL NOT NULL DEFAULT 0;
  ALTER TABLE chat ADD COLUMN cost_known INTEGER NOT NULL DEFAULT 1;
  UPDATE chat SET head = turns, (cost, cost_known) = (
    SELECT total(coalesce(json_extract(message, '$.total_cost_usd'),
                          json_extract(message, '$.least_cost_usd'))),
           count(*) = count(json_extract(message, '$.total_cost_usd'))
    FROM chat_event WHERE chat_event.chat = number AND message LIKE '{"type":"result"%'
      AND json_extract(message, '$.uuid') LIKE substr(id, 1, 18) || '%');
  CREATE TABLE chat_turn (
    chat INTEGER NOT NULL,
    turn INTEGER NOT NULL,
    parent INTEGER NOT NULL,
    title TEXT NOT NULL,
    prompt_id TEXT NOT NULL,
    prompt_hash TEXT NOT NULL,
    engine_state TEXT NOT NULL,
    account TEXT NOT NULL,
    has_run INTEGER NOT NULL,
    clears INTEGER NOT NULL,
    PRIMARY KEY (chat, turn));
  CREATE TABLE permission_rule (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    folder TEXT NOT NULL,
    tool TEXT NOT NULL,
    input TEXT NOT NULL,
    reason TEXT NOT NULL,
    UNIQUE (folder, tool, input, reason));
)"};

}  // namespace

std::size_t usable_version(database& store, std::size_t newest) {
  const auto header = store
                          .run(
                              "SELECT application_id, user_version, (SELECT count(*) FROM "
                              "sqlite_schema) FROM pragma_application_id, pragma_user_version")
                          .at(0);
  if (header[0] != application_id && header != database::row{"0", "0", "0"})
    throw database_error("it is another program's database");
  const auto version = static_cast<std::size_t>(std::stoll(header[1]));
  if (version > newest)
    throw database_error("a newer Troupe wrote it (schema version " + header[1] +
                         "; this one knows up to " + std::to_string(newest) + ")");
  return version;
}

std::span<const char* const> migrations() {
  return scripts_so_far;
}

void migrate(database& store, std::span<const char* const> scripts) {
  if (usable_version(store, scripts.size()) == scripts.size()) return;
  store.transact([&] {
    // Another process may have been quicker.
    for (const auto* script : scripts.subspan(usable_version(store, scripts.size())))
      store.run_script(script);
    store.run("PRAGMA application_id = " + std::string{application_id});
    store.run("PRAGMA user_version = " + std::to_string(scripts.size()));
  });
}

}  // namespace troupe::transports
