#include "transports/http/server/request_reader.hpp"

#include <algorithm>
#include <utility>

#include <boost/beast/http/status.hpp>

#include "protocol/text/text.hpp"
#include "transports/http/beast_parser.hpp"

namespace troupe::transports {

namespace http = boost::beast::http;

/// Writes what Beast parses into an `inbound_request`.
class request_reader::parser final : public beast_parser<true> {
 public:
  inbound_request request;
  int version = 0;

 private:
  void on_request_impl(http::verb /*known*/, text method, text target, int number,
                       error_code& /*failure*/) override {
    constexpr std::size_t usual_fields = 15;
    request.method.assign(method.data(), method.size());
    request.target.assign(target.data(), target.size());
    request.headers.reserve(usual_fields);
    version = number;
  }

  protocol::header_list& headers() override { return request.headers; }
  void on_body(std::string_view piece) override {
    // A client's word for the length is good for this much. With the slack, simdjson reads in
    // place.
    constexpr std::uint64_t most_reserved = 256 << 10;
    constexpr std::size_t slack = 64;
    if (request.body.empty())
      request.body.reserve(std::min(content_length().value_or(0), most_reserved) + slack);
    request.body.append(piece);
  }
};

request_reader::request_reader(std::size_t header_bytes, std::size_t body_bytes)
    : parser_(std::make_unique<parser>()), header_bytes_(header_bytes), body_bytes_(body_bytes) {
  // Beast 1.74 applies this limit to each piece of a head separately, so `feed` counts the whole
  // head. Newer releases consume trailers as they come, and only this limit bounds those.
  parser_->header_limit(static_cast<std::uint32_t>(std::min<std::size_t>(header_bytes, 1 << 30)));
  parser_->body_limit(body_bytes);
}

request_reader::~request_reader() = default;

std::optional<outbound_response> request_reader::feed(std::string_view& bytes) {
  const auto long_head = [&] {
    return plain_response(
        431, "the headers are over the limit of " + protocol::describe_bytes(header_bytes_));
  };
  const auto long_body = [&] {
    return plain_response(413,
                          "the body is over the limit of " + protocol::describe_bytes(body_bytes_));
  };
  while (!bytes.empty() && !complete()) {
    const bool in_head = !has_head();
    if (parser_->must_wait_for_more(bytes)) return {};
    // While it reads the head, Beast is offered no more than the limit leaves room for.
    const auto offered =
        in_head ? std::min(bytes.size(), header_bytes_ - head_read_) : bytes.size();
    boost::beast::error_code wrong;
    const auto used = parser_->put(boost::asio::const_buffer{bytes.data(), offered}, wrong);
    bytes.remove_prefix(used);
    if (in_head) head_read_ += used;
    if (wrong == http::error::need_more) {
      if (bytes.size() + (in_head ? head_read_ : 0) > header_bytes_) return long_head();
      return {};
    }
    if (wrong == http::error::header_limit) return long_head();
    if (wrong == http::error::body_limit || parser_->request.body.size() > body_bytes_)
      return long_body();
    if (wrong) return plain_response(400, "not an HTTP/1 request: " + wrong.message());
    if (in_head && has_head() && parser_->content_length().value_or(0) > body_bytes_)
      return long_body();
  }
  return {};
}

bool request_reader::has_head() const {
  return parser_->is_header_done();
}

bool request_reader::complete() const {
  return parser_->is_done();
}

inbound_request& request_reader::request() {
  return parser_->request;
}

bool request_reader::keeps_alive() const {
  return takes_chunks() && parser_->keep_alive();
}

bool request_reader::takes_chunks() const {
  constexpr int first_with_chunks = 11;
  return parser_->version >= first_with_chunks;
}

std::string_view reason_phrase(int status) {
  const auto phrase = http::obsolete_reason(static_cast<http::status>(status));
  return {phrase.data(), phrase.size()};
}

}  // namespace troupe::transports
