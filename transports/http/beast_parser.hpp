#pragma once

// The part of Beast's custom-parser interface that the HTTP client and server share. Beast's own
// `http::parser` would copy every header and every piece of a body once more.

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include <boost/beast/http/basic_parser.hpp>

#include "protocol/http/fields.hpp"

namespace troupe::transports {

/// Drops trailer fields, which newer releases of Beast report through a callback of their own.
template <bool IsRequest>
class trailer_ignoring_parser : public boost::beast::http::basic_parser<IsRequest> {
 protected:
  using text = boost::beast::string_view;
  using error_code = boost::beast::error_code;

  /// Has no `override`, because older releases of Beast do not declare it.
  virtual void on_trailer_field_impl(boost::beast::http::field /*known*/, text /*name*/,
                                     text /*value*/, error_code& /*failure*/) {}
};

/// Parses one HTTP/1 message. A derived class takes its start line, and says where the headers and
/// the body go.
template <bool IsRequest>
class beast_parser : public trailer_ignoring_parser<IsRequest> {
 public:
  /// Whether `bytes` must be held back until more has arrived. Beast 1.74 fails one of its own
  /// assertions if the last chunk is also the first, and arrives in pieces.
  bool must_wait_for_more(std::string_view bytes) const {
    return this->is_header_done() && this->chunked() &&
           bytes.size() < std::string_view{"0\r\n\r\n"}.size() && bytes.starts_with("0\r\n");
  }

 protected:
  using text = boost::beast::string_view;
  using error_code = boost::beast::error_code;

 private:
  virtual protocol::header_list& headers() = 0;
  virtual void on_body(std::string_view piece) = 0;

  void on_request_impl(boost::beast::http::verb /*known*/, text /*method*/, text /*target*/,
                       int /*version*/, error_code& /*failure*/) override {}
  void on_response_impl(int /*status*/, text /*reason*/, int /*version*/,
                        error_code& /*failure*/) override {}

  void on_field_impl(boost::beast::http::field /*known*/, text name, text value,
                     error_code& /*failure*/) override {
    // Older releases of Beast report trailers here. They come after the headers have been checked.
    if (this->is_header_done()) return;
    headers().emplace_back(std::string_view{name.data(), name.size()},
                           std::string_view{value.data(), value.size()});
  }

  std::size_t on_body_impl(text body, error_code& /*failure*/) override {
    on_body({body.data(), body.size()});
    return body.size();
  }

  std::size_t on_chunk_body_impl(std::uint64_t /*left*/, text body, error_code& failure) override {
    return on_body_impl(body, failure);
  }

  void on_header_impl(error_code& /*failure*/) override {}
  void on_body_init_impl(const boost::optional<std::uint64_t>& /*size*/,
                         error_code& /*failure*/) override {}
  void on_chunk_header_impl(std::uint64_t /*size*/, text /*extensions*/,
                            error_code& /*failure*/) override {}
  void on_finish_impl(error_code& /*failure*/) override {}
};

}  // namespace troupe::transports
