#include "services/gateway/stdio_server_transport.hpp"

#include "protocol/serving/envelope.hpp"

namespace troupe::serving {
namespace {

/// A burst is read in small parts, so that the server and the client can work on one part while the
/// gateway handles the next.
constexpr std::size_t requests_per_turn = 16;

}  // namespace

stdio_server_transport::stdio_server_transport(gateway_context& context,
                                               transports::unique_fd input,
                                               transports::unique_fd output)
    : context_(context),
      stream_(std::make_shared<transports::buffered_stream>(
          context.io, std::move(input), std::move(output),
          transports::stream_limits{context.limits.queued_bytes, {}, context.budgets.unsent})),
      throttle_(transports::buffered_stream::full_read, requests_per_turn),
      framer_(context.limits.message_bytes, context.limits.nesting_depth),
      batch_responses_(context.limits.message_bytes),
      unfinished_line_(context.budgets.arriving),
      deadline_(context.io) {}

stdio_server_transport::~stdio_server_transport() {
  stream_->close();
}

void stdio_server_transport::start(session_factory& factory, client_setup setup,
                                   std::function<void(result<void>)> done) {
  done_ = std::move(done);
  session_ = factory.open(std::move(setup), weak_from_this());
  stream_->start(*this);
}

void stdio_server_transport::on_bytes(std::string_view bytes) {
  framer_.feed(bytes, frames_);
  throttle_.note(bytes.size(), frames_.size());
  stream_->read_at_most(throttle_.size());
  unfinished_line_.give_back(unfinished_line_.held());
  if (!unfinished_line_.take(framer_.buffered())) framer_.drop_line("the memory budget", frames_);
  pass_on_frames();
}

void stdio_server_transport::pass_on_frames() {
  const auto self = shared_from_this();
  batch_responses_.expect(frames_);
  for (auto& frame : frames_) {
    if (closing_ || !session_) break;
    const protocol::incoming_message message{std::move(frame)};
    if (context_.draining && message.rpc.is_request())
      deliver({draining_response(message.rpc.id.text()), protocol::id_key(message.rpc.id), true});
    else
      session_->receive(message, {});
  }
  frames_.clear();
  if (frames_.capacity() > requests_per_turn) frames_.shrink_to_fit();
}

void stdio_server_transport::on_input_end() {
  const auto self = shared_from_this();
  framer_.finish(frames_);
  pass_on_frames();
  if (closing_ || !session_) return;
  input_ended_ = true;
  deadline_.set_in(context_.settings.drain_timeout, [this] { on_deadline(); });
  stream_->watch_reader();
  session_->end_input();
  close_if_answered();
}

void stdio_server_transport::deliver(protocol::outgoing_message&& message) {
  if (input_ended_ && message.ends_request) close_if_answered();
  auto text = batch_responses_.pass(std::move(message));
  if (text.empty()) return;
  text.last() += '\n';
  stream_->send(std::move(text));
}

void stdio_server_transport::close_if_answered() {
  context_.io.post([weak = weak_from_this()] {
    if (const auto self = weak.lock(); self && !self->busy()) self->close();
  });
}

void stdio_server_transport::close() {
  if (session_ && !std::exchange(closing_, true)) session_->close();
}

void stdio_server_transport::on_closed() {
  closing_ = closed_ = true;
  last_unsent_ = stream_->unsent();
  deadline_.set_in(last_unsent_ == 0 ? milliseconds{1} : context_.settings.request_timeout,
                   [this] { on_deadline(); });
}

void stdio_server_transport::on_flushed() {
  if (closed_) finish({});
}

void stdio_server_transport::on_deadline() {
  if (!closed_) return close();
  if (stream_->unsent() == 0) return finish({});
  if (stream_->unsent() < last_unsent_) return on_closed();
  finish(error{errc::timeout, "the client did not read the last messages"});
}

void stdio_server_transport::on_broken(const std::string& overrun) {
  if (overrun.empty()) return finish({});
  finish(error{errc::limit, "the client was dropped: " + overrun});
}

void stdio_server_transport::finish(result<void> outcome) {
  const auto self = shared_from_this();
  deadline_.cancel();
  stream_->close();
  session_.reset();
  if (done_) std::exchange(done_, nullptr)(std::move(outcome));
}

}  // namespace troupe::serving
