// Whatever cuts a stream into messages must find the same ones however the bytes arrive.

#include <algorithm>
#include <map>
#include <tuple>

#include "protocol/cluster/chunk_multiplexer.hpp"
#include "protocol/http/response_message_splitter.hpp"
#include "services/daemon/socket/control_record.hpp"
#include "tests/fuzz/support/tools.hpp"
#include "tests/fuzz/targets.hpp"

namespace troupe::fuzz {
namespace {

using protocol::frame;

/// Small enough for an input to pass them.
constexpr limits tight{.message_bytes = 600, .nesting_depth = 6};

auto checked_frames(const std::vector<frame>& frames) {
  std::vector<std::tuple<frame::kind, std::string, std::string, protocol::request_id>> seen;
  for (const auto& one : frames) {
    const auto text = one.text.text();
    if (one.what == frame::kind::message) MUST(text.starts_with('{') && is_json_line(text));
    MUST(one.id >= 0);
    seen.emplace_back(one.what, text, one.detail, one.id);
  }
  return seen;
}

auto stdio_frames(const texts& pieces) {
  protocol::line_framer framer{tight.message_bytes, tight.nesting_depth};
  std::vector<frame> frames;
  for (const auto piece : pieces) {
    framer.feed(piece, frames);
    MUST(framer.buffered() <= tight.message_bytes);
  }
  framer.finish(frames);
  return checked_frames(frames);
}

auto body_frames(bool event_stream, const texts& pieces) {
  protocol::response_message_splitter framer{event_stream, tight};
  for (const auto piece : pieces) {
    framer.feed(piece);
    MUST(framer.buffered() <= tight.message_bytes);
  }
  framer.finish();
  return std::tuple{checked_frames(framer.take_frames()), framer.endpoint(),
                    framer.events().retry()};
}

struct event_record final : protocol::sse_parser::sink {
  std::vector<std::pair<std::string, std::string>> events;
  std::string data, last_id;

  void on_data(std::string_view piece) override { data += piece; }
  void on_event(std::string_view type) override {
    events.emplace_back(type, std::exchange(data, {}));
  }
};

/// "Interpreting an event stream" in the HTML standard, step by step.
event_record events_by_the_standard(std::string_view stream) {
  event_record found;
  std::string data, type, id;
  if (stream.starts_with("\xEF\xBB\xBF")) stream.remove_prefix(3);
  for (std::size_t end = 0; (end = stream.find_first_of("\r\n")) != std::string_view::npos;) {
    const auto line = stream.substr(0, end);
    stream.remove_prefix(end + (stream.substr(end).starts_with("\r\n") ? 2 : 1));
    const auto name = line.substr(0, line.find(':'));
    auto value = line.substr(std::min(line.size(), name.size() + 1));
    if (value.starts_with(' ')) value.remove_prefix(1);
    if (name == "event") type = value;
    if (name == "data") data.append(value) += '\n';
    if (name == "id" && value.find('\0') == std::string_view::npos) id = value;
    if (!line.empty()) continue;
    found.last_id = id;
    if (!data.empty())
      found.events.emplace_back(type.empty() ? "message" : type, data.substr(0, data.size() - 1));
    data.clear();
    type.clear();
  }
  return found;
}

void check_events(std::string_view input) {
  // Troupe cuts a longer type or id short, which the standard does not.
  input = input.substr(0, 4096);
  protocol::sse_parser parser;
  event_record found;
  for (const auto piece : pieces_of(input)) parser.feed(piece, found);
  const auto expected = events_by_the_standard(input);
  MUST(found.events == expected.events);
  MUST(parser.last_id().value_or("") == expected.last_id);
}

void check_parcels(std::string_view input) {
  protocol::chunk_multiplexer sender, receiver;
  std::size_t delivered = 0;
  protocol::chunk_multiplexer{}.feed(input, [&](std::string_view got) { delivered += got.size(); });
  MUST(delivered <= input.size());

  // A message's first byte is its lane, and in lane `*` the first overflows the window.
  std::map<char, std::vector<std::string>> sent, received;
  for (const auto line : lines_of(input)) {
    if (line.empty()) continue;
    auto& lane = sent[line.front()];
    auto& message = lane.emplace_back(line);
    if (line.front() == '*' && lane.size() == 1)
      message.append(protocol::chunk_multiplexer::window_bytes, '.');
    sender.push(line.front(), {message.begin(), message.end()});
  }
  sender.request_acks();
  const auto keep = [&](std::string_view message) {
    received[message.at(0)].emplace_back(message);
  };
  for (std::string chunk; !(chunk = sender.next_chunk()).empty();)
    MUST(receiver.feed(chunk, keep) && sender.feed(receiver.next_chunk(), keep));
  MUST(sender.is_delivered() && received == sent);
}

void check_daemon_records(std::string_view input) {
  using daemon::control_record;
  using daemon::control::record_length;
  if (const auto length = record_length(input); length > 0) {
    MUST(record_length(input.substr(0, length - 1)) == 0);
    const control_record first{input.substr(0, length)};
    MUST(first.bytes() == input.substr(0, length));
    if (first.has("env")) MUST(first["env"] == first.all("env").front());
  }
  // No value can end its record or pass for another field.
  const auto bytes = control_record{}.add("word", input).add("ask", "attach").bytes();
  std::string kept{input};
  std::erase(kept, '\0');
  MUST(record_length(bytes) == bytes.size());
  MUST(control_record{bytes}["word"] == kept && control_record{bytes}["ask"] == "attach");
}

}  // namespace

void check_streams(std::string_view input) {
  const auto pieces = pieces_of(input);
  MUST(stdio_frames({input}) == stdio_frames(pieces));
  for (const bool event_stream : {false, true})
    MUST(body_frames(event_stream, {input}) == body_frames(event_stream, pieces));
  check_events(input);
  check_http_messages(input);
  check_parcels(input);
  check_daemon_records(input);
}

}  // namespace troupe::fuzz
