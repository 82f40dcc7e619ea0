#include "transports/io/buffered_stream.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <array>

#include "protocol/text/text.hpp"

namespace troupe::transports {
namespace {

/// Smaller pieces are joined, so that they share a TLS record.
constexpr std::size_t small_piece = std::size_t{16} << 10;
/// After writing this much, the stream gives other clients a turn.
constexpr std::size_t bytes_per_turn = std::size_t{1} << 20;
/// A longer shared piece, such as a list for many clients, is written in the reactor's bulk turns,
/// and in slices of this size while others wait for theirs.
constexpr std::size_t bulk_slice = std::size_t{32} << 10;

}  // namespace

buffered_stream::buffered_stream(reactor& io, unique_fd input, unique_fd output,
                                 const stream_limits& bounds, const server_certificate& certificate)
    : io_(io),
      stream_(io, std::move(input), std::move(output)),
      max_unsent_(bounds.unsent_bytes),
      stall_limit_(bounds.stall),
      stall_(io),
      budget_(bounds.budget) {
  if (certificate) stream_.accept_tls(certificate);
  stream_.on_ready([this] { read(); }, [this] { write(); });
}

void buffered_stream::start(stream_listener& listener) {
  listener_ = &listener;
  account_.emplace(budget_, stream_.output().get(), [&io = io_, weak = weak_from_this()] {
    io.post([weak] {
      if (const auto self = weak.lock()) self->on_budget_full();
    });
  });
  resume_reading();
}

void buffered_stream::resume_reading() {
  paused_ = false;
  if (!std::exchange(reading_, true)) later(&buffered_stream::read);
}

void buffered_stream::later(void (buffered_stream::*step)()) {
  io_.post([self = shared_from_this(), step] {
    if (self->listener_ != nullptr) (*self.*step)();
  });
}

void buffered_stream::read() {
  reading_ = !paused_;
  if (paused_) return;
  const auto self = shared_from_this();
  std::array<char, full_read> buffer;
  const auto [outcome, count] = stream_.read({buffer.data(), read_size_});
  if (outcome == byte_stream::state::blocked) return;
  if (outcome != byte_stream::state::done) return listener_->on_input_end();
  listener_->on_bytes({buffer.data(), count});
  // Only a plain socket is sure to be empty after a short read. TLS may hold bytes of its own.
  if (!stream_.uses_tls() &&
      (read_size_ < full_read || (stream_.input_is_socket() && count < full_read)))
    stream_.await_input();
  else
    later(&buffered_stream::read);
}

void buffered_stream::send(protocol::spliced_text bytes) {
  if (!account_ || overrun_ || bytes.empty()) return;
  const bool is_full = unsent() > max_unsent_;
  overrun_ =
      is_full || !account_->take(bytes.before.size() + bytes.after.size(), bytes.shared.text());
  if (overrun_)
    return later(is_full ? &buffered_stream::on_queue_full : &buffered_stream::on_budget_full);
  queued_ += bytes.size();
  enqueue(std::move(bytes.before));
  if (!bytes.shared.empty()) queue_.push_back({{}, std::move(bytes.shared)});
  enqueue(std::move(bytes.after));
  if (!std::exchange(writing_, true)) later(&buffered_stream::write);
}

void buffered_stream::enqueue(std::string bytes) {
  if (bytes.empty()) return;
  if (!queue_.empty() && queue_.back().shared.empty() &&
      queue_.back().own.size() + bytes.size() <= small_piece)
    queue_.back().own += bytes;
  else
    queue_.push_back({std::move(bytes), {}});
}

byte_stream::step buffered_stream::write_some() {
  std::array<iovec, 64> parts;
  std::size_t used = 0;
  for (const auto& next : queue_) {
    auto part = next.text().substr(used == 0 ? offset_ : 0);
    const bool is_bulk = next.shared.text().size() > bulk_slice;
    if (is_bulk) part = part.substr(0, std::exchange(bulk_allowance_, 0));
    if (part.empty()) break;
    parts[used++] = {const_cast<char*>(part.data()), part.size()};
    if (used == parts.size() || part.end() != next.text().end()) break;
  }
  return stream_.write(std::span{parts.data(), used});
}

void buffered_stream::await_bulk_turn() {
  if (std::exchange(awaits_bulk_turn_, true)) return;
  io_.post_bulk([self = shared_from_this()] {
    self->awaits_bulk_turn_ = false;
    self->bulk_allowance_ = self->io_.has_bulk_tasks() ? bulk_slice : bytes_per_turn;
    if (self->listener_ != nullptr) self->write();
  });
}

void buffered_stream::write() {
  const auto self = shared_from_this();
  for (std::size_t written = 0; account_ && !queue_.empty();) {
    if (queue_.front().shared.text().size() > bulk_slice && bulk_allowance_ == 0)
      return await_bulk_turn();
    if (written >= bytes_per_turn) return later(&buffered_stream::write);
    const auto [outcome, count] = write_some();
    if (outcome == byte_stream::state::blocked) {
      account_->note_blocked();
      if (stall_.due() == protocol::never) stall_.set_in(stall_limit_, [this] { on_stalled(); });
      return;
    }
    if (outcome != byte_stream::state::done) return close_and_notify();
    stall_.cancel();
    written += count;
    std::size_t freed = 0;
    for (offset_ += count; !queue_.empty() && offset_ >= queue_.front().text().size();
         queue_.pop_front()) {
      offset_ -= queue_.front().text().size();
      queued_ -= queue_.front().text().size();
      freed += queue_.front().own.size();
      if (const auto& shared = queue_.front().shared; !shared.empty())
        account_->release(shared.text());
    }
    account_->note_progress(freed);
  }
  writing_ = false;
  if (!overrun_) listener_->on_flushed();
}

void buffered_stream::watch_reader() {
  auto& output = stream_.output();
  struct stat kind {};
  if (fstat(output.get(), &kind) == 0 && (S_ISSOCK(kind.st_mode) || S_ISFIFO(kind.st_mode)))
    output.when_certain(watched_fd::event::broken, [this] { close_and_notify(); });
}

void buffered_stream::on_stalled() {
  close_and_notify("it read nothing for " + protocol::describe(stall_limit_) +
                   " (gateway.requestTimeoutMs)");
}

void buffered_stream::on_queue_full() {
  close_and_notify("it left more than " + protocol::describe_bytes(max_unsent_) +
                   " unread (limits.queuedBytes)");
}

void buffered_stream::on_budget_full() {
  close_and_notify("it was furthest behind with reading when all clients together had " +
                   protocol::describe_bytes(budget_->total()) +
                   " unread (half of limits.memoryBytes)");
}

void buffered_stream::close_and_notify(const std::string& overrun) {
  const auto self = shared_from_this();
  auto* told = listener_;
  close();
  if (told != nullptr) told->on_broken(overrun);
}

void buffered_stream::close() {
  listener_ = nullptr;
  stall_.cancel();
  account_.reset();
  stream_.close();
  queue_.clear();
  offset_ = queued_ = 0;
}

}  // namespace troupe::transports
