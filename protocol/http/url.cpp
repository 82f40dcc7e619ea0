#include "protocol/http/url.hpp"

#include <algorithm>
#include <charconv>
#include <vector>

#include "protocol/http/address.hpp"
#include "protocol/text/ascii.hpp"

namespace troupe::protocol {
namespace {

constexpr std::uint16_t http_port = 80;
constexpr std::uint16_t https_port = 443;

error bad_url(const char* why) {
  return {errc::config, why};
}

template <class Predicate>
std::string encode_unless(std::string_view text, Predicate is_plain) {
  constexpr std::string_view digits = "0123456789ABCDEF";
  std::string out;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (is_plain(c))
      out += c;
    else
      out.append({'%', digits[byte >> 4], digits[byte & 0xf]});
  }
  return out;
}

std::string without_dot_segments(std::string_view path) {
  std::vector<std::string_view> kept;
  while (!path.empty()) {
    const auto segment = path.substr(0, path.find('/', 1));
    path.remove_prefix(segment.size());
    if (segment == "/.." && !kept.empty()) kept.pop_back();
    if (segment != "/." && segment != "/..")
      kept.push_back(segment);
    else if (path.empty())
      kept.emplace_back("/");
  }
  std::string out;
  for (const auto segment : kept) out += segment;
  return out.empty() ? "/" : out;
}

std::string request_target(std::string_view text) {
  text = text.substr(0, text.find('#'));
  const auto path = text.substr(0, text.find('?'));
  return encode_unless(without_dot_segments(path).append(text.substr(path.size())), [](char c) {
    return c > ' ' && c < 0x7f && c != '"' && c != '<' && c != '>' && c != '\\';
  });
}

result<void> read_authority(std::string_view text, url& out) {
  if (const auto at = text.rfind('@'); at != std::string_view::npos) {
    out.user_info = percent_decode(text.substr(0, at));
    text.remove_prefix(at + 1);
  }
  const bool bracketed = text.starts_with('[');
  const auto end = text.find(bracketed ? ']' : ':');
  out.host = lower_case(bracketed ? text.substr(1, end - 1) : text.substr(0, end));
  const auto is_name_character = [](char c) {
    return is_alphanumeric(c) || c == '-' || c == '.' || c == '_';
  };
  if (out.host.empty()) return bad_url("has no host");
  if (bracketed ? end == std::string_view::npos || !parse_address(out.host)
                : !std::ranges::all_of(out.host, is_name_character))
    return bad_url("has a host that is neither an ASCII name nor an address");

  text.remove_prefix(std::min(text.size(), bracketed ? end + 1 : end));
  out.port = out.secure ? https_port : http_port;
  if (text.empty() || text == ":") return {};
  const auto read = std::from_chars(text.data() + 1, text.data() + text.size(), out.port);
  if (text[0] != ':' || read.ec != std::errc{} || read.ptr != text.data() + text.size() ||
      out.port == 0)
    return bad_url("has a port that is not a number from 1 to 65535");
  return {};
}

}  // namespace

std::string url::authority() const {
  auto out = host.find(':') != std::string::npos ? '[' + host + ']' : host;
  return port == (secure ? https_port : http_port) ? out : out + ':' + std::to_string(port);
}

std::string url::origin() const {
  return (secure ? "https://" : "http://") + authority();
}

std::string_view url::path() const {
  return std::string_view{target}.substr(0, target.find('?'));
}

result<url> parse_url(std::string_view text) {
  const auto scheme = lower_case(text.substr(0, text.find("://")));
  if ((scheme != "http" && scheme != "https") || scheme.size() == text.size())
    return bad_url("does not start with http:// or https://");
  text.remove_prefix(scheme.size() + 3);
  // A browser reads a backslash as a slash, so nothing after one may count as the host.
  const auto authority = text.substr(0, text.find_first_of("/?#"));
  if (authority.find('\\') != std::string_view::npos) return bad_url("has a backslash in its host");
  url out{scheme == "https"};
  if (auto read = read_authority(authority, out); !read) return read.error();
  out.target = request_target(text.substr(authority.size()));
  return out;
}

result<url> resolve_url(const url& base, std::string_view reference) {
  const auto delimiter = reference.find_first_of(":/?#");
  if (delimiter != std::string_view::npos && reference[delimiter] == ':')
    return parse_url(reference);
  if (reference.starts_with("//"))
    return parse_url((base.secure ? "https:" : "http:") + std::string{reference});
  auto out = base;
  if (reference.empty() || reference.starts_with('#')) return out;
  const auto path = base.path();
  std::string kept;
  if (reference.starts_with('?'))
    kept = path;
  else if (!reference.starts_with('/'))
    kept = path.substr(0, path.rfind('/') + 1);
  out.target = request_target(kept.append(reference));
  return out;
}

bool same_origin(const url& a, const url& b) {
  return a.secure == b.secure && a.host == b.host && a.port == b.port;
}

bool is_loopback(std::string_view host) {
  if (host == "localhost" || host.ends_with(".localhost")) return true;
  const auto address = parse_address(host);
  return address && (in_range(*address, "127.0.0.0/8") || in_range(*address, "::1"));
}

std::string percent_encode(std::string_view text) {
  return encode_unless(text, [](char c) {
    return is_alphanumeric(c) || c == '-' || c == '.' || c == '_' || c == '~';
  });
}

std::string percent_decode(std::string_view text) {
  std::string out;
  for (std::size_t at = 0; at < text.size(); ++at) {
    unsigned char byte = 0;
    const auto* digits = text.data() + at + 1;
    if (text[at] == '%' && at + 2 < text.size() &&
        std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2) {
      out += static_cast<char>(byte);
      at += 2;
    } else {
      out += text[at];
    }
  }
  return out;
}

}  // namespace troupe::protocol
