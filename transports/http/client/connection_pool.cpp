#include "transports/http/client/connection_pool.hpp"

#include <algorithm>
#include <charconv>
#include <utility>

#include "protocol/text/ascii.hpp"

namespace troupe::transports {
namespace {

/// Node and uvicorn close after 5 s, and uvicorn does not announce that.
std::chrono::seconds idle_life(const protocol::header_list& headers) {
  constexpr std::string_view key = "timeout=";
  const auto hint = protocol::lower_case(protocol::header_value(headers, "Keep-Alive"));
  int seconds = 5;
  if (const auto at = hint.find(key); at != std::string::npos)
    std::from_chars(hint.data() + at + key.size(), hint.data() + hint.size(), seconds);
  return std::chrono::seconds{std::clamp(seconds, 1, 61) - 1};
}

}  // namespace

void connection_pool::put(const protocol::url& origin, std::unique_ptr<byte_stream> stream,
                          const protocol::header_list& headers) {
  constexpr std::size_t most_idle = 128;
  const auto life = idle_life(headers);
  if (life.count() == 0 || (stream->uses_tls() && !stream->is_idle())) return;
  if (idle_.size() == most_idle) idle_.pop_back();
  idle_.push_front(
      {{origin.secure, origin.host, origin.port}, std::move(stream), clock::now() + life});
  idle_.front().stream->on_ready([this, at = idle_.begin()] {
    if (!at->stream->is_idle()) idle_.erase(at);
  });
  idle_.front().stream->await_input();
  if (sweep_.due() == protocol::never) sweep_.set(idle_.front().expires, [this] { sweep(); });
}

std::unique_ptr<byte_stream> connection_pool::take(const protocol::url& origin) {
  const auto now = clock::now();
  for (auto at = idle_.begin(); at != idle_.end();) {
    if (!protocol::same_origin(at->origin, origin)) {
      ++at;
      continue;
    }
    // The reactor may not yet have reported a close that came with the last response.
    const bool usable = now < at->expires && at->stream->is_idle();
    auto stream = std::move(at->stream);
    at = idle_.erase(at);
    if (usable) return stream;
  }
  return nullptr;
}

void connection_pool::clear() {
  idle_.clear();
  sweep();
}

void connection_pool::sweep() {
  idle_.remove_if([now = clock::now()](const entry& idle) { return idle.expires <= now; });
  sweep_.set(idle_.empty() ? protocol::never : idle_.back().expires, [this] { sweep(); });
}

}  // namespace troupe::transports
