#include "protocol/cluster/parcels.hpp"

#include <algorithm>
#include <utility>

namespace troupe::protocol {
namespace {

/// A chunk is a row of pieces. Each has its kind, a number, the length of its bytes, and those.
enum class piece_kind : char {
  part,     ///< Of a message of the lane with that number.
  last,     ///< The same, and its end.
  receipt,  ///< For that number of bytes.
  press,    ///< Asks for receipts without delay.
};

constexpr std::size_t number_bytes = 8;
constexpr std::size_t length_bytes = 4;
constexpr std::size_t head_bytes = 1 + number_bytes + length_bytes;

void write_piece(std::string& out, piece_kind kind, std::uint64_t number, std::string_view bytes) {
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

void parcel_stream::push(lane where, std::vector<char> message) {
  auto& waiting = outgoing_[where];
  if (waiting.messages.empty()) turns_.push_back(where);
  waiting.bytes += message.size();
  backlog_ += message.size();
  waiting.messages.push_back(std::move(message));
}

std::size_t parcel_stream::backlog(lane where) const {
  const auto found = outgoing_.find(where);
  return found != outgoing_.end() ? found->second.bytes : 0;
}

std::string parcel_stream::next_chunk() {
  std::string chunk;
  if (owed_ >= (pressed_ ? 1 : chunk_bytes))
    write_piece(chunk, piece_kind::receipt, std::exchange(owed_, 0), {});
  if (std::exchange(ask_due_, false)) write_piece(chunk, piece_kind::press, 0, {});
  const auto limit = std::min(chunk_bytes, window_bytes - unacknowledged_);
  while (!turns_.empty() && chunk.size() + head_bytes < limit) add_piece(chunk, limit);
  return chunk;
}

void parcel_stream::add_piece(std::string& chunk, std::size_t limit) {
  const auto place = outgoing_.find(turns_.front());
  turns_.pop_front();
  auto& [where, waiting] = *place;
  const auto& message = waiting.messages.front();
  const auto size = std::min(message.size() - waiting.sent, limit - chunk.size() - head_bytes);
  const bool is_last = waiting.sent + size == message.size();
  write_piece(chunk, is_last ? piece_kind::last : piece_kind::part, where,
              {message.data() + waiting.sent, size});
  unacknowledged_ += head_bytes + size;
  backlog_ -= size;
  waiting.bytes -= size;
  waiting.sent = is_last ? 0 : waiting.sent + size;
  if (is_last) waiting.messages.pop_front();
  if (waiting.messages.empty())
    outgoing_.erase(place);
  else
    turns_.push_back(where);
}

bool parcel_stream::feed(std::string_view chunk,
                         const std::function<void(std::string_view)>& deliver) {
  while (chunk.size() >= head_bytes) {
    const auto kind = static_cast<piece_kind>(chunk.front());
    const auto number = little_endian(chunk.substr(1, number_bytes));
    const auto size = little_endian(chunk.substr(1 + number_bytes, length_bytes));
    if (size > chunk.size() - head_bytes) return false;
    const auto bytes = chunk.substr(head_bytes, size);
    chunk.remove_prefix(head_bytes + size);
    const auto where = static_cast<lane>(number);
    if (kind == piece_kind::receipt && number <= unacknowledged_) {
      unacknowledged_ -= number;
    } else if (kind == piece_kind::press) {
      pressed_ = true;
    } else if (kind == piece_kind::part) {
      owed_ += head_bytes + size;
      unfinished_[where] += bytes;
    } else if (kind == piece_kind::last) {
      owed_ += head_bytes + size;
      const auto begun = unfinished_.extract(where);
      deliver(begun ? std::string_view{begun.mapped() += bytes} : bytes);
    } else {
      return false;
    }
  }
  return chunk.empty();
}

}  // namespace troupe::protocol
