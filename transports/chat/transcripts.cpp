#include "transports/chat/transcripts.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <iterator>
#include <sstream>
#include <system_error>

#include "protocol/chat/message_json.hpp"
#include "protocol/chat/records.hpp"
#include "protocol/json/array.hpp"
#include "protocol/text/text.hpp"
#include "transports/chat/preview_runs.hpp"
#include "transports/os/unique_fd.hpp"
#include "transports/store/disk_space.hpp"
#include "transports/store/schema.hpp"
#include "transports/store/store_connection.hpp"

namespace troupe::transports {
namespace {

std::int64_t as_column(std::uint64_t number) {
  return static_cast<std::int64_t>(number);
}

/// Takes the columns `sequence`, `turn` and `message`.
stored_event event_row(database::row& row) {
  return {std::stoull(row[0]), std::stoull(row[1]), protocol::unchecked_json(std::move(row[2]))};
}

std::vector<stored_event> events_in(std::vector<database::row> rows) {
  std::vector<stored_event> events;
  events.reserve(rows.size());
  for (auto& row : rows)
    std::ranges::move(events_of_row(event_row(row)), std::back_inserter(events));
  return events;
}

/// The events after that one, as many as make a batch.
std::vector<stored_event> batch_in(std::vector<database::row> rows, std::uint64_t after) {
  std::vector<stored_event> events;
  std::size_t bytes = 0;
  for (auto& row : rows)
    for (auto& event : events_of_row(event_row(row))) {
      if (event.sequence <= after) continue;
      bytes += events.emplace_back(std::move(event)).message.text().size();
      if (bytes >= event_batch_bytes) return events;
    }
  return events;
}

void insert_events(database& db, std::int64_t chat, const std::vector<stored_event>& events) {
  if (events.empty()) return;
  std::vector<stored_event> rows;
  auto next = events.begin();
  // Previews mostly come one to a write, so the chat's last row may take the first of these.
  if (const auto previous = as_column(next->sequence - 1); is_preview(*next))
    for (auto& found : db.run("SELECT sequence, turn, message FROM chat_event"
                              " WHERE chat = ? AND sequence = ?",
                              {chat, previous})) {
      auto row = event_row(found);
      if (!extend_preview_run(row, *next)) break;
      db.run("DELETE FROM chat_event WHERE chat = ? AND sequence = ?", {chat, previous});
      rows.push_back(std::move(row));
      ++next;
    }
  for (; next != events.end(); ++next)
    if (rows.empty() || !extend_preview_run(rows.back(), *next)) rows.push_back(*next);
  for (const auto& row : rows)
    db.run("INSERT INTO chat_event VALUES (?, ?, ?, ?)",
           {chat, as_column(row.sequence), as_column(row.turn), row.message.text()});
}

/// Takes the chat's columns, and last the number of queued prompts.
chat_record record_in(const database::row& row) {
  // An older store is read as it is, and lacks the last columns.
  const auto newer = [&](std::size_t column, const std::string& otherwise) {
    return column + 1 < row.size() ? row[column] : otherwise;
  };
  return {std::stoll(row[0]),
          {.id = row[1],
           .options = protocol::read_chat_options(protocol::json_view{row[3]}).value(),
           .project_dir = row[2],
           .title = row[5],
           .forked_from = row[4],
           .state = static_cast<chat_state>(std::stoi(row[6])),
           .turns = std::stoull(row[7]),
           .queued = std::stoull(row.back()),
           .last_sequence = std::stoull(row[8]),
           .updated = milliseconds{std::stoll(row[9])},
           .head = std::stoull(newer(13, row[7])),
           .cost_usd = protocol::json_view{newer(14, "0")}.number().value_or(0),
           .cost_known = newer(15, "0") == "1"},
          row[10],
          row[11] == "1",
          newer(12, "")};
}

/// A chat is claimed by locking the byte with its number, and the lock ends with the process.
unique_fd open_claims(const store& file) {
  const auto path = file.path() + "-chats";
  return unique_fd{::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR)};
}

struct flock claim_on(std::int64_t chat) {
  return {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = chat, .l_len = 1};
}

}  // namespace

error no_such_chat(const std::string& id) {
  return {errc::unknown_chat, "there is no chat \"" + protocol::escape_line(id) + '"'};
}

transcripts::transcripts(std::shared_ptr<store> file) : file_(std::move(file)) {}
transcripts::~transcripts() = default;

result<void> transcripts::use(access how, const std::function<void(database&)>& work) {
  if (file_) return file_->use(how, work);
  try {
    if (!memory_) migrate(*(memory_ = std::make_unique<database>(":memory:")), migrations());
    if (how == access::steps)
      work(*memory_);
    else
      memory_->transact([&] { work(*memory_); });
    return {};
  } catch (const std::exception& failure) {
    return error{errc::limit, std::string{"the transcript cannot be kept: "} + failure.what()};
  }
}

result<std::vector<chat_record>> transcripts::select(const std::string& condition,
                                                     const std::string& value,
                                                     const chat_filter& filter) {
  std::vector<chat_record> found;
  const auto done = use(access::read, [&](database& db) {
    for (const auto& row : db.run(
             "SELECT *, (SELECT count(*) FROM chat_prompt WHERE chat = number) FROM chat WHERE " +
                 condition + " ORDER BY updated DESC, number DESC",
             {value}))
      if (auto record = record_in(row); filter.admits(record)) found.push_back(std::move(record));
  });
  if (!done) return done.error();
  return found;
}

/// Shows a chat as idle if the process that ran its turn has died.
chat_info transcripts::as_seen_now(chat_record record) const {
  if (!file_ || record.info.state == chat_state::idle) return std::move(record.info);
  auto claim = claim_on(record.number);
  if (fcntl(open_claims(*file_).get(), F_OFD_GETLK, &claim) == 0 && claim.l_type == F_UNLCK) {
    record.info.state = chat_state::idle;
    record.info.queued = 0;
  }
  return std::move(record.info);
}

result<void> transcripts::add(const chat_record& record,
                              const std::vector<protocol::turn_node>& turns) {
  const auto& info = record.info;
  const auto options = protocol::write_chat_options(info.options);
  auto added = use(access::write, [&](database& db) {
    db.run("INSERT INTO chat VALUES (NULL, ?, ?, ?, ?, ?, 0, ?, ?, ?, ?, ?, ?, ?, 0, 1)",
           {info.id, info.project_dir, options, info.forked_from, info.title, as_column(info.turns),
            as_column(info.last_sequence), info.updated.count(), record.engine_state,
            std::int64_t{record.shares_engine_state}, record.owner, as_column(info.head)});
    for (const auto& node : turns) save_turn(db, info.id, node);
    db.run(
        "INSERT INTO chat_event SELECT (SELECT number FROM chat WHERE id = ?1), sequence, turn,"
        " json_set(message, '$.session_id', ?1) FROM chat_event"
        " WHERE chat = (SELECT number FROM chat WHERE id = ?2) AND sequence <= ?3",
        {info.id, info.forked_from, as_column(info.last_sequence)});
  });
  if (added && file_) reserve_space(file_->path());
  return added;
}

result<chat_info> transcripts::find(const std::string& id_prefix, const chat_filter& filter) {
  auto found = select("?1 != '' AND substr(id, 1, length(?1)) = ?1", id_prefix, filter);
  if (!found) return found.error();
  if (found->empty()) return no_such_chat(id_prefix);
  if (found->size() > 1)
    return error{errc::usage, "several chats begin with " + protocol::escape_line(id_prefix)};
  return as_seen_now(std::move(found->front()));
}

result<std::vector<chat_info>> transcripts::list(const chat_filter& filter,
                                                 const std::string& words) {
  constexpr auto has_every_word = R"(NOT EXISTS (
    SELECT 1 FROM json_each(?1) AS word WHERE NOT instr(lower(title), lower(word.value))
    AND NOT EXISTS (
      SELECT 1 FROM chat_event, json_each(message, '$.message.content') AS block
      WHERE chat = number AND (message LIKE '{"type":"user"%' OR message LIKE '{"type":"assistant"%')
      AND instr(lower(json_extract(block.value, '$.text')), lower(word.value)))))";
  std::istringstream typed{words};
  const std::vector<std::string> each{std::istream_iterator<std::string>{typed}, {}};
  auto found = select(has_every_word, protocol::array_of(each), filter);
  if (!found) return found.error();
  std::vector<chat_info> all;
  for (auto& record : *found) all.push_back(as_seen_now(std::move(record)));
  return all;
}

result<opened_chat> transcripts::open(const std::string& id) {
  auto found = select("id = ?1", id);
  opened_chat opened;
  // Nobody needs a claim to read what cannot be written.
  if (found && !found->empty() && file_ && !is_write_protected(file_->path())) {
    auto claims = std::make_shared<unique_fd>(open_claims(*file_));
    auto claim = claim_on(found->front().number);
    if (!*claims || fcntl(claims->get(), F_OFD_SETLK, &claim) != 0)
      return error{errc::usage, errno == EAGAIN
                                    ? "chat " + id + " is open in another process of Troupe"
                                    : "cannot lock " + file_->path() +
                                          "-chats: " + std::generic_category().message(errno)};
    opened.claim = std::move(claims);
    // Its last owner may have written until just now.
    found = select("id = ?1", id);
  }
  if (!found) return found.error();
  if (found->empty()) return no_such_chat(id);
  opened.record = std::move(found->front());
  const auto& record = opened.record;
  const auto done = use(access::read, [&](database& db) {
    if (record.info.state != chat_state::idle)
      opened.unfinished = events_in(db.run(
          "SELECT sequence, turn, message FROM chat_event WHERE chat = ? AND turn = ? ORDER BY 1",
          {record.number, as_column(record.info.turns)}));
    opened.turns = load_turns(db, record);
    opened.prompts = events_in(db.run(
        "SELECT 0, turn, message FROM chat_prompt WHERE chat = ? ORDER BY 2", {record.number}));
  });
  if (!done) return done.error();
  return opened;
}

result<void> transcripts::append(const transcript_changes& changes) {
  const auto& record = changes.record;
  const auto& info = record.info;
  const bool is_running = info.state == chat_state::running;
  auto saved = use(is_running ? access::stream : access::write, [&](database& db) {
    db.run(
        "UPDATE chat SET title = ?, state = ?, turns = ?, last_sequence = ?, updated = ?,"
        " engine_state = ?, shares_engine_state = ?, options = ?, head = ?, cost = cost + ?,"
        " cost_known = cost_known AND ? WHERE number = ? AND id = ? AND last_sequence = ?",
        {info.title, static_cast<std::int64_t>(info.state), as_column(info.turns),
         as_column(info.last_sequence), info.updated.count(), record.engine_state,
         std::int64_t{record.shares_engine_state}, protocol::write_chat_options(info.options),
         as_column(info.head), protocol::write_cost(changes.cost_usd),
         std::int64_t{changes.cost_known}, record.number, info.id,
         as_column(info.last_sequence - changes.events.size())});
    if (db.changes() == 0)
      throw database_error("it was overwritten while this chat was open; open the chat again");
    insert_events(db, record.number, changes.events);
    for (const auto& prompt : changes.prompts)
      db.run("INSERT INTO chat_prompt VALUES (?, ?, ?)",
             {record.number, as_column(prompt.turn), prompt.message.text()});
    db.run("DELETE FROM chat_prompt WHERE chat = ? AND turn <= ?",
           {record.number, as_column(info.turns)});
    for (const auto& [number, node] : changes.turns) save_turn(db, info.id, node);
    for (const auto& session : changes.engine_sessions) note_engine_session(db, record, session);
  });
  // Once a fork has its own session, it no longer needs that of a chat which has been removed.
  if (saved && info.state == chat_state::idle && !info.forked_from.empty())
    delete_unused_engine_sessions();
  return saved;
}

result<std::vector<stored_event>> transcripts::read(const std::string& id, std::uint64_t after) {
  std::vector<stored_event> events;
  const auto done = use(access::read, [&](database& db) {
    auto last = as_column(after);
    std::size_t bytes = 0;
    for (const auto& row : db.run("SELECT sequence, length(CAST(message AS BLOB)) FROM chat_event"
                                  " JOIN chat ON chat = number"
                                  " WHERE id = ? AND sequence > ? ORDER BY 1 LIMIT 512",
                                  {id, last})) {
      last = std::stoll(row[0]);
      if ((bytes += std::stoull(row[1])) >= event_batch_bytes) break;
    }
    events =
        batch_in(db.run("SELECT sequence, turn, message FROM chat_event JOIN chat ON chat = number"
                        " WHERE id = ? AND sequence > ? AND sequence <= ? ORDER BY 1",
                        {id, as_column(after), last}),
                 after);
  });
  if (!done) return done.error();
  if (events.empty())
    return error{errc::config, "the store was overwritten while this chat was open; open it again"};
  return events;
}

result<std::vector<stored_event>> transcripts::read_earlier(const std::string& id,
                                                            std::uint64_t before) {
  const std::string earlier =
      " FROM chat_event JOIN chat ON chat = number"
      R"( WHERE id = ?1 AND sequence < ?2 AND message NOT LIKE '{"type":"stream_event"%')";
  std::vector<stored_event> events;
  const auto done = use(access::read, [&](database& db) {
    auto first = as_column(before);
    std::size_t bytes = 0;
    for (const auto& row : db.run("SELECT sequence, length(CAST(message AS BLOB))" + earlier +
                                      " ORDER BY 1 DESC LIMIT 128",
                                  {id, first})) {
      first = std::stoll(row[0]);
      if ((bytes += std::stoull(row[1])) >= event_batch_bytes) break;
    }
    events = events_in(
        db.run("SELECT sequence, turn, message" + earlier + " AND sequence >= ?3 ORDER BY 1",
               {id, as_column(before), first}));
  });
  if (!done) return done.error();
  return events;
}

result<json_text> transcripts::last_message_of(const std::string& id, std::uint64_t turn) {
  json_text message;
  const auto done = use(access::read, [&](database& db) {
    for (auto& row :
         db.run("SELECT sequence, turn, message FROM chat_event JOIN chat ON chat = number"
                " WHERE id = ? AND turn = ? ORDER BY sequence DESC LIMIT 1",
                {id, as_column(turn)}))
      message = events_of_row(event_row(row)).back().message;
  });
  if (!done) return done.error();
  return message;
}

}  // namespace troupe::transports
