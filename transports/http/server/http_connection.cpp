#include "transports/http/server/http_connection.hpp"

#include <unistd.h>

#include <algorithm>

#include "protocol/text/ascii.hpp"
#include "protocol/text/text.hpp"
#include "protocol/text/utf8.hpp"
#include "transports/os/peer_user.hpp"
#include "transports/os/sockets.hpp"

namespace troupe::transports {
namespace {

using namespace std::chrono_literals;

/// Longer than clients keep an idle connection, so that they never send into one that is closing.
constexpr auto keep_alive_time = 10min;
/// Shorter than proxies wait for a silent response.
constexpr auto heartbeat_interval = 25s;
/// Closing with input unread would reset the connection, and could take the response with it.
constexpr auto linger_time = 2s;
constexpr std::size_t slowest_bytes_per_second = std::size_t{64} << 10;

}  // namespace

http_connection::http_connection(http_server& owner, unique_fd socket)
    : owner_(owner),
      peer_user_(owner.rules.identifies_users ? tcp_peer_user(socket.get()) : std::nullopt),
      from_own_user_(peer_user_ && *peer_user_ == geteuid()),
      peer_(peer_address(socket.get())),
      stream_(std::make_shared<buffered_stream>(owner.io_, std::move(socket), unique_fd{},
                                                owner.rules.bounds, owner.rules.certificate)),
      deadline_(owner.io_),
      body_(owner.rules.uploads) {}

void http_connection::start(position place) {
  place_ = place;
  set_deadline(owner_.rules.bounds.stall);
  stream_->start(*this);
}

void http_connection::abandon() {
  phase_ = phase::closed;
  deadline_.cancel();
  stream_->close();
  if (!writer_) return;
  writer_->connection_ = nullptr;
  std::exchange(writer_, nullptr)->on_gone = nullptr;
}

void http_connection::close() {
  if (phase_ == phase::closed) return;
  const auto self = shared_from_this();
  const auto tell = writer_ ? std::move(writer_->on_gone) : nullptr;
  abandon();
  owner_.connections_.erase(place_);
  owner_.handler_.on_connection_closed();
  if (tell) tell();
}

void http_connection::on_broken(const std::string& overrun) {
  if (!overrun.empty()) owner_.handler_.on_warning("an HTTP client was dropped: " + overrun);
  close();
}

void http_connection::set_deadline(std::chrono::milliseconds limit) {
  deadline_.set_in(limit, [this] { on_deadline(); });
}

void http_connection::on_deadline() {
  if (phase_ == phase::serving) {
    set_deadline(heartbeat_interval);
    if (writer_->may_stream) writer_->begin_events();
    if (writer_->streaming_) send_chunk(":\n\n", {}, {});
  } else if (phase_ == phase::reading && reader_) {
    refuse(reported(plain_response(408, "the request took longer than " +
                                            protocol::describe(owner_.rules.bounds.stall) +
                                            " to arrive")));
  } else if (stream_->unsent() > 0) {
    set_deadline(linger_time);
  } else {
    close();
  }
}

// -- the request ----------------------------------------------------------------------------------

void http_connection::on_bytes(std::string_view bytes) {
  if (phase_ == phase::closing) return;
  const auto self = shared_from_this();
  // Reading goes on during a response, which is how a client's leaving is noticed.
  if (phase_ == phase::reading && !next_is_due_)
    read(bytes);
  else
    unread_ += bytes;
  pace_reading();
}

void http_connection::pace_reading() {
  if (phase_ == phase::closing) unread_.clear();
  if (unread_.size() > owner_.rules.header_bytes)
    stream_->pause_reading();
  else
    stream_->resume_reading();
}

void http_connection::read(std::string_view bytes) {
  const auto self = shared_from_this();
  auto joined = std::exchange(unread_, {});
  if (!joined.empty()) bytes = joined.append(bytes);
  if (bytes.empty()) return;
  if (auto refusal = advance(bytes)) return refuse(std::move(*refusal));
  // If nothing was consumed the buffer is moved, so that a head in small pieces costs linear time.
  unread_ = bytes.size() == joined.size() ? std::move(joined) : std::string{bytes};
  if (reader_.value().complete()) dispatch();
}

std::optional<outbound_response> http_connection::advance(std::string_view& bytes) {
  const auto& rules = owner_.rules;
  if (!reader_) {
    reader_.emplace(rules.header_bytes, rules.body_bytes);
    reader_->request().from_own_user = from_own_user_;
    reader_->request().peer = peer_;
    reader_->request().from_root = peer_user_ == uid_t{0};
    reader_->request().from_other_user = !from_own_user_ && peer_user_.value_or(0) != 0;
    head_checked_ = false;
    set_deadline(rules.bounds.stall);
  }
  if (auto refusal = reader_->feed(bytes)) return reported(std::move(*refusal));
  if (reader_->complete() || !reader_->has_head()) return {};

  const auto& request = reader_->request();
  if (!std::exchange(head_checked_, true)) {
    if (auto refusal = owner_.handler_.check_head(request)) return refusal;
    if (protocol::equals_ignoring_case(protocol::header_value(request.headers, "Expect"),
                                       "100-continue"))
      stream_->send("HTTP/1.1 100 Continue\r\n\r\n");
  }
  const auto added = request.body.size() - body_.held();
  if (!body_.take(added))
    return reported(plain_response(503, "the requests under way are over the memory budget of " +
                                            protocol::describe_bytes(body_.total())));
  const auto earned = std::chrono::nanoseconds{1s} * static_cast<std::int64_t>(added) /
                      static_cast<std::int64_t>(slowest_bytes_per_second);
  if (deadline_.due() != protocol::never)
    deadline_.set(std::min(deadline_.due() + earned,
                           protocol::expiry(std::chrono::steady_clock::now(), rules.bounds.stall)),
                  [this] { on_deadline(); });
  return {};
}

void http_connection::dispatch() {
  keeps_alive_ = reader_.value().keeps_alive();
  takes_chunks_ = reader_->takes_chunks();
  auto request = std::move(reader_->request());
  wants_body_ = request.method != "HEAD";
  reader_.reset();
  body_.give_back(body_.held());
  phase_ = phase::serving;
  set_deadline(heartbeat_interval);
  owner_.connections_.splice(owner_.connections_.end(), owner_.connections_, place_);
  const auto writer = writer_ = std::make_shared<response_writer>();
  writer->connection_ = this;
  owner_.handler_.serve(std::move(request), writer);
}

outbound_response http_connection::reported(outbound_response refusal) {
  owner_.handler_.on_refused(reader_.value().request(), refusal);
  return refusal;
}

void http_connection::refuse(outbound_response response) {
  reader_.reset();
  body_.give_back(body_.held());
  keeps_alive_ = false;
  wants_body_ = true;
  send_response(std::move(response));
}

// -- the response ---------------------------------------------------------------------------------

void http_connection::send_head(int status, const protocol::header_list& more,
                                std::string_view fields) {
  // With room for a small body. From 1,000 bytes on, glibc first merges all its free blocks.
  constexpr std::size_t usual_bytes = 768;
  std::string head;
  head.reserve(usual_bytes);
  head.append("HTTP/1.1 ").append(std::to_string(status)).append(" ").append(reason_phrase(status));
  const auto add = [&](const protocol::header_list& headers) {
    for (const auto& [name, value] : headers)
      head.append("\r\n").append(name).append(": ").append(value);
  };
  add(more);
  if (writer_) add(writer_->headers);
  head.append(fields).append(keeps_alive_ ? "\r\n\r\n" : "\r\nConnection: close\r\n\r\n");
  stream_->send(std::move(head));
  owner_.handler_.on_response(status);
}

void http_connection::send_response(outbound_response response) {
  constexpr std::size_t usual_bytes = 80;
  std::string fields;
  fields.reserve(usual_bytes);
  if (response.status != 204)
    fields.append("\r\nContent-Length: ").append(std::to_string(response.body.size()));
  if (!response.content_type.empty())
    fields.append("\r\nContent-Type: ").append(response.content_type);
  send_head(response.status, response.headers, fields);
  if (wants_body_) stream_->send(std::move(response.body));
  end_response();
}

void http_connection::begin_events() {
  std::string fields =
      "\r\nContent-Type: text/event-stream\r\nCache-Control: no-store\r\nX-Accel-Buffering: no";
  if (takes_chunks_) fields += "\r\nTransfer-Encoding: chunked";
  send_head(200, {}, fields);
}

void http_connection::send_chunk(std::string_view before, protocol::spliced_text data,
                                 std::string_view after) {
  std::string size;
  if (takes_chunks_) {
    protocol::append_hex(size, static_cast<char32_t>(before.size() + data.size() + after.size()),
                         8);
    size += "\r\n";
  }
  stream_->send(size.append(before));
  stream_->send(std::move(data));
  stream_->send(std::string{after}.append(takes_chunks_ ? "\r\n" : ""));
}

void http_connection::end_response() {
  if (const auto ended = std::exchange(writer_, nullptr)) {
    ended->connection_ = nullptr;
    ended->on_gone = nullptr;
  }
  phase_ = keeps_alive_ ? phase::reading : phase::closing;
  set_deadline(keeps_alive_ ? std::chrono::milliseconds{keep_alive_time} : linger_time);
  pace_reading();
  if (!keeps_alive_ && stream_->unsent() == 0) stream_->end_output();
  if (keeps_alive_ && !unread_.empty() && !std::exchange(next_is_due_, true))
    owner_.io_.post([self = shared_from_this()] {
      self->next_is_due_ = false;
      if (self->phase_ != phase::reading) return;
      self->read({});
      self->pace_reading();
    });
}

std::shared_ptr<buffered_stream> http_connection::release_stream(
    const protocol::header_list& upgrade) {
  const auto self = shared_from_this();
  keeps_alive_ = true;
  send_head(101, upgrade, {});
  phase_ = phase::closed;
  deadline_.cancel();
  unread_.clear();
  std::exchange(writer_, nullptr)->connection_ = nullptr;
  owner_.connections_.erase(place_);
  return stream_;
}

void http_connection::on_flushed() {
  if (phase_ != phase::closing) return;
  stream_->end_output();
  set_deadline(linger_time);
}

void response_writer::respond(outbound_response response) {
  if (streaming_) return end_events();
  if (open()) connection_->send_response(std::move(response));
}

std::shared_ptr<buffered_stream> response_writer::switch_protocols(
    const protocol::header_list& upgrade) {
  return connection_->release_stream(upgrade);
}

void response_writer::begin_events() {
  if (open() && !std::exchange(streaming_, true)) connection_->begin_events();
}

void response_writer::send_event(protocol::spliced_text data, std::string_view id) {
  begin_events();
  if (!open()) return;
  const auto end = id.empty() ? std::string{"\n\n"} : "\nid: " + std::string{id} + "\n\n";
  connection_->send_chunk("event: message\ndata: ", std::move(data), end);
}

void response_writer::end_events() {
  begin_events();
  if (!open()) return;
  if (connection_->takes_chunks_) connection_->stream_->send("0\r\n\r\n");
  connection_->end_response();
}

std::size_t response_writer::unsent() const {
  return open() ? connection_->stream_->unsent() : 0;
}

}  // namespace troupe::transports
