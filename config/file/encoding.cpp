#include "config/file/encoding.hpp"

#include <iconv.h>

#include "config/file/descriptor.hpp"

namespace troupe::configuration {
namespace {

using namespace std::string_view_literals;

constexpr auto mark = "\xEF\xBB\xBF"sv;

const char* utf16_name(encoding order) {
  return order == encoding::utf16_le ? "UTF-16LE" : "UTF-16BE";
}

}  // namespace

std::optional<std::string> convert_encoding(std::string input, const char* from, const char* to) {
  iconv_t converter = ::iconv_open(to, from);
  if (reinterpret_cast<std::intptr_t>(converter) == -1) return std::nullopt;
  std::string output(4 * input.size(), '\0');
  char* in = input.data();
  char* out = output.data();
  std::size_t in_left = input.size();
  std::size_t out_left = output.size();
  ::iconv(converter, &in, &in_left, &out, &out_left);
  ::iconv_close(converter);
  if (in_left != 0) return std::nullopt;
  output.resize(output.size() - out_left);
  return output;
}

result<decoded_text> decode(std::string bytes, std::string_view path) {
  if (bytes.starts_with("\xFF\xFE\0\0"sv) || bytes.starts_with("\0\0\xFE\xFF"sv))
    return file_error(path, "is saved as UTF-32; save it as UTF-8");
  auto saved_as = encoding::marked_utf8;
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) {
    saved_as = bytes.front() == '\xFF' ? encoding::utf16_le : encoding::utf16_be;
    auto text = convert_encoding(std::move(bytes), utf16_name(saved_as), "UTF-8");
    if (!text)
      return file_error(path, "starts as UTF-16 but is not valid UTF-16; save it as UTF-8");
    bytes = std::move(*text);
  }
  if (!bytes.starts_with(mark)) return decoded_text{std::move(bytes), encoding::utf8};
  bytes.erase(0, mark.size());
  return decoded_text{std::move(bytes), saved_as};
}

std::string encode(std::string_view text, encoding save_as) {
  if (save_as == encoding::utf8) return std::string{text};
  auto marked = std::string{mark}.append(text);
  if (save_as == encoding::marked_utf8) return marked;
  return convert_encoding(std::move(marked), "UTF-8", utf16_name(save_as)).value();
}

bool is_utf8(std::string_view text) {
  std::string repaired{text};
  protocol::repair_utf8(repaired);
  return repaired == text;
}

}  // namespace troupe::configuration
