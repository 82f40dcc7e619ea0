#include "transports/http/client/response_parser.hpp"

#include <algorithm>
#include <limits>
#include <optional>
#include <utility>

#include "protocol/text/text.hpp"
#include "transports/http/beast_parser.hpp"

namespace troupe::transports {

namespace beast = boost::beast;

/// Keeps a response's head, and views of the body's pieces.
class response_collecting_parser final : public beast_parser<false> {
 public:
  explicit response_collecting_parser(std::size_t max_head_bytes) {
    header_limit(static_cast<std::uint32_t>(std::min<std::size_t>(max_head_bytes, 1 << 30)));
    body_limit(std::numeric_limits<std::uint64_t>::max());
  }

  response_head head;
  std::vector<std::string_view> parts;

 private:
  void on_response_impl(int status, text /*reason*/, int /*version*/,
                        error_code& /*failure*/) override {
    constexpr std::size_t usual_fields = 8;
    head.status = status;
    head.headers.reserve(usual_fields);
  }

  protocol::header_list& headers() override { return head.headers; }
  void on_body(std::string_view piece) override { parts.push_back(piece); }
};

struct response_parser::impl {
  std::size_t max_head_bytes = 0;
  std::unique_ptr<response_collecting_parser> parser;
  /// The bytes that Beast could not use yet, and the buffer that the last `parts` may point into.
  std::string unused, offered;
  /// Includes interim responses. Beast 1.74 applies its limit to each piece of a head separately.
  std::size_t head_bytes = 0;
  bool begun = false;

  error head_too_large() const {
    return {errc::limit,
            "sent HTTP headers over the limit of " + protocol::describe_bytes(max_head_bytes)};
  }
};

response_parser::response_parser(std::size_t max_head_bytes)
    : impl_(
          new impl{max_head_bytes, std::make_unique<response_collecting_parser>(max_head_bytes)}) {}

response_parser::~response_parser() = default;

result<std::vector<std::string_view>> response_parser::feed(std::string_view bytes) {
  auto& state = *impl_;
  state.begun = true;
  if (!state.unused.empty()) {
    state.offered = std::exchange(state.unused, {});
    bytes = state.offered.append(bytes);
  }
  while (!bytes.empty() && !state.parser->is_done()) {
    const bool in_head = !state.parser->is_header_done();
    if (state.parser->must_wait_for_more(bytes)) break;
    beast::error_code failure;
    const auto used = state.parser->put(boost::asio::buffer(bytes.data(), bytes.size()), failure);
    bytes.remove_prefix(used);
    if (in_head) state.head_bytes += used;
    if (failure == beast::http::error::header_limit || state.head_bytes > state.max_head_bytes)
      return state.head_too_large();
    if (failure == beast::http::error::need_more) break;
    if (failure) return error{errc::server_error, "did not answer in HTTP: " + failure.message()};
    if (state.parser->is_header_done() && state.parser->head.status < 200)
      state.parser = std::make_unique<response_collecting_parser>(state.max_head_bytes);
  }
  if (bytes.size() > state.max_head_bytes && !is_complete()) return state.head_too_large();
  state.unused = bytes;
  return std::exchange(state.parser->parts, {});
}

void response_parser::finish() {
  beast::error_code cut_short;
  if (head() != nullptr && impl_->parser->need_eof()) impl_->parser->put_eof(cut_short);
}

const response_head* response_parser::head() const {
  return impl_->parser->is_header_done() ? &impl_->parser->head : nullptr;
}

bool response_parser::has_begun() const {
  return impl_->begun;
}

bool response_parser::is_complete() const {
  return impl_->parser->is_done();
}

bool response_parser::leaves_connection_usable() const {
  return is_complete() && impl_->parser->keep_alive() && impl_->unused.empty();
}

}  // namespace troupe::transports
