#include "transports/stdio/frame_reader.hpp"

#include <algorithm>
#include <utility>

#include "protocol/text/text.hpp"

namespace troupe::transports {
namespace {

constexpr std::size_t credit = std::size_t{1} << 20;

}  // namespace

frame_reader::frame_reader(const limits& bounds, std::shared_ptr<memory_budget> budget,
                           protocol::line_reader read)
    : framer_(bounds.message_bytes, bounds.nesting_depth, read), account_(std::move(budget)) {}

frame_reader::batch frame_reader::feed(std::string_view bytes) {
  batch made;
  framer_.feed(bytes, made.frames);
  charge(made);
  return made;
}

frame_reader::batch frame_reader::finish() {
  batch made;
  framer_.finish(made.frames);
  // A reply that was cut short is not the server's answer: the end of the connection explains it.
  std::erase_if(made.frames, [](const protocol::frame& last) {
    return last.what == protocol::frame::kind::unreadable;
  });
  charge(made);
  return made;
}

void frame_reader::charge(batch& made) {
  if (framer_.buffered() > account_.held() &&
      !account_.take(framer_.buffered() - account_.held())) {
    framer_.drop_line(
        protocol::describe_bytes(account_.total()) + " of memory for all messages in transit",
        made.frames);
  }
  if (account_.held() > framer_.buffered()) {
    account_.give_back(account_.held() - framer_.buffered());
  }
  for (const auto& frame : made.frames) {
    made.cost += sizeof frame + frame.text.text().size() + frame.detail.size();
  }
  outstanding_ += made.cost;
}

void frame_reader::acknowledge(std::size_t cost) {
  outstanding_ -= std::min(cost, outstanding_);
}

bool frame_reader::has_credit() const {
  return outstanding_ <= credit;
}

}  // namespace troupe::transports
