// A chat's tree of turns in the store, and one of its branches as text.

#include "protocol/chat/history.hpp"
#include "protocol/chat/records.hpp"
#include "transports/chat/transcripts.hpp"
#include "transports/store/database.hpp"

namespace troupe::transports {

std::vector<protocol::turn_node> transcripts::load_turns(database& db, const chat_record& record) {
  std::vector<protocol::turn_node> turns(record.info.turns);
  if (db.has_table("chat_turn"))
    for (const auto& row : db.run("SELECT * FROM chat_turn WHERE chat = ?", {record.number}))
      turns.at(std::stoull(row[1]) - 1) = {
          std::stoull(row[1]), std::stoull(row[2]), row[3], row[4], row[5], row[6], row[7],
          row[8] == "1",       row[9] == "1"};
  // A turn from a store of version 3 or 4 has no row. Its engine state is unknown.
  for (std::uint64_t number = 0; auto& node : turns) {
    if (node.turn == ++number) continue;
    node = {.turn = number, .parent = number - 1, .has_run = true};
    for (const auto& row :
         db.run("SELECT substr(json_extract(message, '$.message.content[#-1].text'), 1, 400)"
                " FROM chat_event WHERE chat = ? AND turn = ? ORDER BY sequence LIMIT 1",
                {record.number, static_cast<std::int64_t>(number)}))
      node.title = protocol::title_of({row[0]});
  }
  return turns;
}

void transcripts::save_turn(database& db, const std::string& id, const protocol::turn_node& node) {
  db.run(
      "INSERT OR REPLACE INTO chat_turn SELECT number, ?, ?, ?, ?, ?, ?, ?, ?, ? FROM chat"
      " WHERE id = ?",
      {static_cast<std::int64_t>(node.turn), static_cast<std::int64_t>(node.parent), node.title,
       node.prompt_id, node.prompt_hash, node.engine_state, node.account,
       std::int64_t{node.has_run}, std::int64_t{node.clears}, id});
}

result<std::string> transcripts::history_of(const chat_record& record,
                                            const std::vector<std::uint64_t>& turns) {
  protocol::chat_history_text_writer history;
  const auto done = use(access::read, [&](database& db) {
    history = {};
    for (const auto turn : turns) {
      std::vector<chat_message> messages;
      for (auto& row :
           db.run("SELECT message FROM chat_event WHERE chat = ? AND turn = ?"
                  " AND message NOT LIKE '{\"type\":\"stream_event\"%' ORDER BY sequence",
                  {record.number, static_cast<std::int64_t>(turn)}))
        if (auto message = parse_chat_message(protocol::unchecked_json(std::move(row[0]))))
          messages.push_back(std::move(*message));
      if (!history.add_earlier_turn(messages)) break;
    }
  });
  if (!done) return done.error();
  return history.text();
}

}  // namespace troupe::transports
