#include "transports/http/server/request_reader.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include <boost/beast/http/basic_parser.hpp>
#include <boost/beast/http/status.hpp>

#include "protocol/http/last_chunk.hpp"
#include "protocol/text/text.hpp"

namespace troupe::transports {

namespace http = boost::beast::http;

/// Beast's grammar, writing into a plain request.
class request_reader::parser final : public http::basic_parser<true> {
 public:
  inbound_request request;
  int version = 0;

 private:
  using text = boost::beast::string_view;
  using failure = boost::beast::error_code;

  void on_request_impl(http::verb, text method, text target, int number, failure&) override {
    constexpr std::size_t usual_fields = 16;
    request.method.assign(method.data(), method.size());
    request.target.assign(target.data(), target.size());
    request.headers.reserve(usual_fields);
    version = number;
  }

  void on_field_impl(http::field, text name, text value, failure&) override {
    // A trailer comes too late to have been checked.
    if (!is_header_done())
      request.headers.emplace_back(std::string{name.data(), name.size()},
                                   std::string{value.data(), value.size()});
  }

  std::size_t on_body_impl(text body, failure&) override {
    request.body.append(body.data(), body.size());
    return body.size();
  }

  std::size_t on_chunk_body_impl(std::uint64_t, text body, failure& wrong) override {
    return on_body_impl(body, wrong);
  }

  void on_response_impl(int, text, int, failure&) override {}
  void on_header_impl(failure&) override {}
  void on_body_init_impl(const boost::optional<std::uint64_t>&, failure&) override {}
  void on_chunk_header_impl(std::uint64_t, text, failure&) override {}
  void on_finish_impl(failure&) override {}
};

request_reader::request_reader(std::size_t header_bytes, std::size_t body_bytes)
    : parser_(std::make_unique<parser>()), header_bytes_(header_bytes), body_bytes_(body_bytes) {
  // Beast counts each part of a head by itself, so the whole is counted here.
  parser_->header_limit(std::numeric_limits<std::uint32_t>::max());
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
    if (!in_head && parser_->chunked() && protocol::is_start_of_last_chunk(bytes)) return {};
    // Beast never sees more than may still be a head.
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
