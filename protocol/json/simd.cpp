// The checks that simdjson does, together because its header is slow to compile.

#include <simdjson.h>

#include "protocol/json/validate.hpp"
#include "protocol/text/utf8.hpp"

namespace troupe::protocol {

bool is_plain_json(const std::string& text, std::size_t max_depth) {
  // The parser keeps working memory of many times the text's size.
  constexpr std::size_t max_bytes = std::size_t{64} << 10;
  if (text.size() > max_bytes || max_depth == 0) return false;
  // Later releases of simdjson skip a byte order mark, which is not JSON.
  if (text.starts_with("\xEF\xBB\xBF")) return false;
  thread_local simdjson::dom::parser parser;
  if ((parser.capacity() == 0 || parser.max_depth() != max_depth) &&
      parser.allocate(max_bytes, max_depth) != simdjson::SUCCESS)
    return false;
  return parser.parse(text).error() == simdjson::SUCCESS;
}

bool is_valid_utf8(std::string_view text) {
  return text.empty() || simdjson::validate_utf8(text);
}

}  // namespace troupe::protocol
