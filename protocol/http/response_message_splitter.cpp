#include "protocol/http/response_message_splitter.hpp"

namespace troupe::protocol {

void response_message_splitter::feed(std::string_view bytes) {
  if (event_stream_)
    events_.feed(bytes, *this);
  else
    on_data(bytes);
}

void response_message_splitter::finish() {
  if (!event_stream_) message_.finish(frames_);
}

void response_message_splitter::on_data(std::string_view piece) {
  constexpr std::size_t longest_endpoint = 8192;
  if (event_stream_ && first_data_)
    first_data_->append(piece.substr(0, longest_endpoint - first_data_->size()));
  // Here a line break is only white space.
  for (std::size_t end = 0; (end = piece.find('\n')) != std::string_view::npos;) {
    message_.feed(piece.substr(0, end), frames_);
    message_.feed(" ", frames_);
    piece.remove_prefix(end + 1);
  }
  message_.feed(piece, frames_);
}

void response_message_splitter::on_event(std::string_view type) {
  if (type == "endpoint" && first_data_) endpoint_ = *first_data_;
  // A server may send events of its own, such as `ping`, at any time.
  if (type == "endpoint" || type == "message" || endpoint_)
    first_data_.reset();
  else if (first_data_)
    first_data_->clear();
  std::vector<frame> ignored;
  message_.finish(type == "message" ? frames_ : ignored);
}

}  // namespace troupe::protocol
