#include "protocol/cluster/chunk_multiplexer.hpp"

#include <algorithm>
#include <utility>

namespace troupe::protocol {
namespace {

/// A chunk is a sequence of frames. Each has a kind, a number, a length, and that many bytes.
enum class frame_kind : char {
  part,         ///< Part of a message of the stream with that number.
  last,         ///< The last part of such a message.
  ack,          ///< Acknowledges that number of bytes.
  ack_request,  ///< Asks for acknowledgements without delay.
};

constexpr std::size_t number_bytes = 8;
constexpr std::size_t length_bytes = 4;
constexpr std::size_t header_bytes = 1 + number_bytes + length_bytes;

void write_frame(std::string& out, frame_kind kind, std::uint64_t number, std::string_view bytes) {
  out += static_cast<char>(kind);
  for (std::size_t at = 0; at < number_bytes; ++at) out += static_cast<char>(number >> (8 * at));
  for (std::size_t at = 0; at < length_bytes; ++at)
    out += static_cast<char>(bytes.size() >> (8 * at));
  out += bytes;
}

std::uint64_t little_endian(std::string_view bytes) {
  std::uint64_t value = 0;
  for (auto at = bytes.size(); at > 0; --at)
    value = value << 8 | static_cast<unsigned char>(bytes[at - 1]);
  return value;
}

}  // namespace

void chunk_multiplexer::push(stream_id stream, std::vector<char> message) {
  auto& waiting = outgoing_[stream];
  if (waiting.messages.empty()) turns_.push_back(stream);
  waiting.bytes += message.size();
  backlog_ += message.size();
  waiting.messages.push_back(std::move(message));
}

std::size_t chunk_multiplexer::backlog(stream_id stream) const {
  const auto found = outgoing_.find(stream);
  return found != outgoing_.end() ? found->second.bytes : 0;
}

std::string chunk_multiplexer::next_chunk() {
  std::string chunk;
  if (bytes_to_ack_ >= (acks_at_once_ ? 1 : chunk_bytes))
    write_frame(chunk, frame_kind::ack, std::exchange(bytes_to_ack_, 0), {});
  if (std::exchange(is_ack_request_due_, false)) write_frame(chunk, frame_kind::ack_request, 0, {});
  const auto limit = std::min(chunk_bytes, window_bytes - unacknowledged_);
  while (!turns_.empty() && chunk.size() + header_bytes < limit) add_frame(chunk, limit);
  return chunk;
}

void chunk_multiplexer::add_frame(std::string& chunk, std::size_t limit) {
  const auto place = outgoing_.find(turns_.front());
  turns_.pop_front();
  auto& [stream, waiting] = *place;
  const auto& message = waiting.messages.front();
  const auto size = std::min(message.size() - waiting.sent, limit - chunk.size() - header_bytes);
  const bool is_last = waiting.sent + size == message.size();
  write_frame(chunk, is_last ? frame_kind::last : frame_kind::part, stream,
              {message.data() + waiting.sent, size});
  unacknowledged_ += header_bytes + size;
  backlog_ -= size;
  waiting.bytes -= size;
  waiting.sent = is_last ? 0 : waiting.sent + size;
  if (is_last) waiting.messages.pop_front();
  if (waiting.messages.empty())
    outgoing_.erase(place);
  else
    turns_.push_back(stream);
}

bool chunk_multiplexer::feed(std::string_view chunk,
                             const std::function<void(std::string_view)>& deliver) {
  while (chunk.size() >= header_bytes) {
    const auto kind = static_cast<frame_kind>(chunk.front());
    const auto number = little_endian(chunk.substr(1, number_bytes));
    const auto size = little_endian(chunk.substr(1 + number_bytes, length_bytes));
    if (size > chunk.size() - header_bytes) return false;
    const auto bytes = chunk.substr(header_bytes, size);
    chunk.remove_prefix(header_bytes + size);
    const auto stream = static_cast<stream_id>(number);
    if (kind == frame_kind::ack && number <= unacknowledged_) {
      unacknowledged_ -= number;
    } else if (kind == frame_kind::ack_request) {
      acks_at_once_ = true;
    } else if (kind == frame_kind::part) {
      bytes_to_ack_ += header_bytes + size;
      unfinished_[stream] += bytes;
    } else if (kind == frame_kind::last) {
      bytes_to_ack_ += header_bytes + size;
      const auto begun = unfinished_.extract(stream);
      deliver(begun ? std::string_view{begun.mapped() += bytes} : bytes);
    } else {
      return false;
    }
  }
  return chunk.empty();
}

}  // namespace troupe::protocol
