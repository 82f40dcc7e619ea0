// Previews share rows in the store, and every one of them is still an event of its own.

#include <algorithm>

#include "protocol/chat/message_json.hpp"
#include "protocol/text/utf8.hpp"
#include "tests/support/temp_dir.hpp"
#include "tests/support/test.hpp"
#include "transports/chat/transcripts.hpp"
#include "transports/store/database.hpp"

using namespace troupe;
using namespace troupe::transports;

namespace {

struct streamed_turn {
  streamed_turn() {
    chats.add({.info = {.id = id, .options = {.engine = "puppet"}}}).value();
    record = chats.open(id).value().record;
    record.info.state = chat_state::running;
    record.info.turns = 1;
    add({.body = user_message{{text_block{"go"}}}});
    save();
  }

  void add(chat_message message) {
    message.session_id = id;
    message.uuid = id.substr(0, 28);
    protocol::append_hex(message.uuid, static_cast<char32_t>(++record.info.last_sequence), 8);
    unsaved.push_back(written.emplace_back(
        stored_event{record.info.last_sequence, record.info.turns, to_json(message)}));
  }

  void save() { chats.append({record, std::exchange(unsaved, {})}).value(); }

  std::vector<stored_event> read_all(const std::string& chat, std::uint64_t after) {
    std::vector<stored_event> events;
    while (after + events.size() < written.size())
      std::ranges::copy(chats.read(chat, after + events.size()).value(),
                        std::back_inserter(events));
    return events;
  }

  bool are_written_after(const std::vector<stored_event>& events, std::size_t after) const {
    return std::ranges::equal(events, std::span{written}.subspan(after),
                              [](const auto& one, const auto& other) {
                                return one.sequence == other.sequence && one.turn == other.turn &&
                                       one.message.text() == other.message.text();
                              });
  }

  std::size_t stored_bytes() const {
    return std::stoull(database{path}.run(
        "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")[0][0]);
  }

  test::temp_dir home;
  std::string path = home.path() / "store.db";
  std::string id = "0a1b2c3d-0000-4000-8000-000000000000";
  transcripts chats{std::make_shared<store>(path, [](const std::string&) {})};
  chat_record record;
  std::vector<stored_event> written;
  std::vector<stored_event> unsaved;
};

}  // namespace

CAF_TEST_FIXTURE_SCOPE(preview_runs, streamed_turn)

CAF_TEST(previews take little more room than their text) {
  const auto before = stored_bytes();
  for (int count = 0; count < 500; ++count) {
    add({.body = stream_event{{}, std::string(52, 'x')}});
    save();
  }
  CAF_CHECK_LESS(stored_bytes() - before, 500U * 52 * 3 / 2);
  CAF_CHECK(are_written_after(read_all(id, 0), 0));
}

CAF_TEST(every event is read as it was written from any number) {
  const std::string texts[] = {"a", R"("],"earlier":["\)", "é\n", std::string(300, 'x')};
  for (std::uint32_t count = 0; count < 200; ++count) {
    const auto kind = count < 20 ? stream_kind::thinking : stream_kind::text;
    add({.parent_tool_use_id = count % 70 < 3 ? "agent" : "",
         .body = stream_event{kind, texts[count % 4], count / 150}});
    if (count == 30) add({.body = assistant_message{{text_block{"whole"}}}});
    if (count == 40) add({.body = stream_event{{}, std::string(5000, 'y')}});
    if (count % 3 == 0) save();
  }
  save();
  for (std::size_t after = 0; after < written.size(); ++after)
    CAF_CHECK(are_written_after(read_all(id, after), after));
  CAF_CHECK_EQUAL(chats.read_earlier(id, written.size()).value().size(), 2U);
  const auto last = chats.last_message_of(id, 1).value();
  CAF_CHECK_EQUAL(last.text(), written.back().message.text());
  // This is what the next process finds after a crash.
  CAF_CHECK(are_written_after(chats.open(id).value().unfinished, 0));

  auto fork = record;
  fork.info.id = "fork";
  fork.info.forked_from = id;
  chats.add(fork).value();
  for (auto& event : written) {
    auto message = parse_chat_message(event.message).value();
    message.session_id = "fork";
    event.message = to_json(message);
  }
  CAF_CHECK(are_written_after(read_all("fork", 0), 0));
}

CAF_TEST(a batch of short previews keeps to its size) {
  for (int count = 0; count < 5000; ++count) add({.body = stream_event{{}, "x"}});
  save();
  const auto batch = chats.read(id, 1).value();
  CAF_CHECK_LESS((batch.size() - 1) * batch[0].message.text().size(), event_batch_bytes);
  CAF_CHECK(are_written_after(read_all(id, 0), 0));
}

CAF_TEST_FIXTURE_SCOPE_END()
