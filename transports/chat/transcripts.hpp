#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include <troupe/chat.hpp>

#include "transports/store/store.hpp"

namespace troupe::transports {

struct stored_event {
  std::uint64_t sequence = 0;
  std::uint64_t turn = 0;
  json_text message;
};

struct chat_record {
  /// The store's own key.
  std::int64_t number = 0;
  chat_info info;
  /// As in `engine_setup::state` and `fork`.
  std::string engine_state;
  bool shares_engine_state = false;
};

struct transcript_changes {
  chat_record record;
  std::vector<stored_event> events;
  /// Prompts that were queued. Each is kept until its turn has begun.
  std::vector<stored_event> prompts;
};

struct opened_chat {
  chat_record record;
  /// What a process that died has left: the events of a turn with no result, and queued prompts.
  std::vector<stored_event> unfinished;
  std::vector<stored_event> prompts;
  /// Keeps other processes from opening the chat.
  std::shared_ptr<void> claim;
};

/// A batch of events ends once it is this large.
constexpr std::size_t event_batch_bytes = std::size_t{128} << 10;

/// The chats in the store. Every call may block, and only one may run at a time.
class transcripts {
 public:
  /// Without a store, they are kept in memory.
  explicit transcripts(std::shared_ptr<store> file);
  ~transcripts();

  /// Copies the events of the chat `record.info.forked_from`, if there is one.
  result<void> add(const chat_record& record);
  /// An empty `project` means any.
  result<chat_info> find(const std::string& id_prefix, const std::string& project);
  result<std::vector<chat_info>> list(const std::string& project);

  result<opened_chat> open(const std::string& id);

  /// These require the chat's claim.
  result<void> append(const transcript_changes& changes);
  result<std::vector<stored_event>> read(std::int64_t chat, std::uint64_t after);
  result<json_text> last_message_of(std::int64_t chat, std::uint64_t turn);
  result<void> remove(std::int64_t chat);

 private:
  result<void> use(bool writes, const std::function<void(database&)>& work);
  result<std::vector<chat_record>> select(const std::string& condition, const std::string& value,
                                          const std::string& project = {});
  chat_info as_seen_now(chat_record record) const;

  const std::shared_ptr<store> file_;
  std::unique_ptr<database> memory_;
};

error no_such_chat(const std::string& id);

}  // namespace troupe::transports
