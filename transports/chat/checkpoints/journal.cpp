#include "transports/chat/checkpoints/journal.hpp"

#include <fcntl.h>

#include <array>

#include "transports/os/files.hpp"
#include "transports/store/schema.hpp"

namespace troupe::transports {
namespace {

constexpr std::array<const char*, 1> journal_scripts{R"(
  CREATE TABLE step (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    project TEXT NOT NULL,
    chat TEXT NOT NULL,
    turn INTEGER NOT NULL,
    restore INTEGER NOT NULL,
    from_turn INTEGER NOT NULL,
    to_turn INTEGER NOT NULL,
    undoes INTEGER NOT NULL,
    began INTEGER NOT NULL,
    before_tree TEXT NOT NULL,
    paths_blob TEXT NOT NULL,
    after_tree TEXT NOT NULL DEFAULT '',
    position INTEGER NOT NULL DEFAULT -1,
    ended INTEGER NOT NULL DEFAULT 0,
    files INTEGER NOT NULL DEFAULT 0,
    is_interrupted INTEGER NOT NULL DEFAULT 0,
    is_pruned INTEGER NOT NULL DEFAULT 0);
  CREATE INDEX step_by_chat ON step (chat);
  CREATE INDEX step_by_end ON step (ended);
  CREATE TABLE usage (bytes INTEGER NOT NULL);
  INSERT INTO usage VALUES (0);
)"};

const std::string step_columns =
    "turn, restore, from_turn, to_turn, undoes, began, before_tree, paths_blob, after_tree,"
    " position, ended, files, is_interrupted, is_pruned";

/// Closing a second descriptor would drop SQLite's locks, so an existing file is not opened.
const std::string& created(const std::string& path) {
  open_private_file(path, O_WRONLY | O_EXCL);
  return path;
}

std::int64_t as_integer(std::uint64_t number) {
  return static_cast<std::int64_t>(number);
}

}  // namespace

checkpoint_journal::checkpoint_journal(const std::string& path) : file_(created(path)) {
  file_.set_busy_timeout(std::chrono::seconds{30});
  file_.run("PRAGMA synchronous = NORMAL");
  file_.run("PRAGMA secure_delete = ON");
  migrate(file_, journal_scripts);
}

auto checkpoint_journal::select(const std::string& condition,
                                std::initializer_list<database::parameter> parameters)
    -> std::vector<step> {
  std::vector<step> steps;
  const auto query =
      "SELECT " + step_columns + ", project, id FROM step WHERE " + condition + " ORDER BY id";
  for (const auto& row : file_.run(query, parameters)) {
    const auto number = [&](std::size_t column) { return std::uint64_t{std::stoull(row[column])}; };
    steps.push_back({.id = std::stoll(row.back()),
                     .project = row[14],
                     .turn = number(0),
                     .restore = {number(1), number(0), number(2), number(3), number(4), number(11)},
                     .position = row[9] == "-1" ? std::nullopt : std::optional{number(9)},
                     .before = protocol::object_id_from(row[6]),
                     .after = protocol::object_id_from(row[8]),
                     .paths = protocol::object_id_from(row[7]),
                     .began = std::stoll(row[5]),
                     .ended = std::stoll(row[10]),
                     .files = number(11),
                     .is_interrupted = row[12] == "1",
                     .is_pruned = row[13] == "1"});
  }
  return steps;
}

auto checkpoint_journal::steps_of(const std::string& chat) -> std::vector<step> {
  return select("chat = ?", {chat});
}

auto checkpoint_journal::unfinished_in(const std::string& project) -> std::vector<step> {
  return select("project = ? AND ended = 0", {project});
}

/// A fork's copies of the chat's own steps began when those did.
auto checkpoint_journal::overlapping(const std::string& project, const std::string& chat,
                                     const step& own) -> std::vector<step> {
  return select(
      "(ended = 0 OR ended > ?3) AND (?4 = 0 OR began < ?4) AND chat != ?2 AND began != ?3"
      " AND NOT is_pruned"
      " AND (instr(project || '/', ?1 || '/') = 1 OR instr(?1 || '/', project || '/') = 1)",
      {project, chat, own.began, own.ended});
}

auto checkpoint_journal::unpruned() -> std::vector<step> {
  return select("NOT is_pruned", {});
}

void checkpoint_journal::add(const std::string& project, const std::string& chat, step& added) {
  const auto& restore = added.restore;
  added.project = project;
  file_.run(
      "INSERT INTO step (project, chat, turn, restore, from_turn, to_turn, undoes, began,"
      " before_tree, paths_blob) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, '')",
      {project, chat, as_integer(added.turn), as_integer(restore.number), as_integer(restore.from),
       as_integer(restore.to), as_integer(restore.undoes), added.began,
       protocol::to_hex(added.before)});
  added.id = std::stoll(file_.run("SELECT last_insert_rowid()").at(0).at(0));
  update(added);
}

void checkpoint_journal::update(const step& changed) {
  file_.run(
      "UPDATE step SET paths_blob = ?, after_tree = ?, position = ?, ended = ?, files = ?,"
      " is_interrupted = ?, is_pruned = ? WHERE id = ?",
      {protocol::to_hex(changed.paths), protocol::to_hex(changed.after),
       changed.position ? as_integer(*changed.position) : -1, changed.ended,
       as_integer(changed.files), std::int64_t{changed.is_interrupted},
       std::int64_t{changed.is_pruned}, changed.id});
}

void checkpoint_journal::copy_chat(const std::string& chat, const std::string& fork) {
  file_.run("INSERT INTO step (project, chat, " + step_columns + ") SELECT project, ?, " +
                step_columns + " FROM step WHERE chat = ? ORDER BY id",
            {fork, chat});
}

bool checkpoint_journal::remove_chat(const std::string& chat) {
  file_.run("DELETE FROM step WHERE chat = ?", {chat});
  return file_.changes() > 0;
}

std::uint64_t checkpoint_journal::used_bytes() {
  return std::stoull(file_.run("SELECT bytes FROM usage").at(0).at(0));
}

void checkpoint_journal::add_used_bytes(std::int64_t difference) {
  if (difference != 0) file_.run("UPDATE usage SET bytes = bytes + ?", {difference});
}

}  // namespace troupe::transports
