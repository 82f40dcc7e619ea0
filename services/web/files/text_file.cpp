#include "services/web/files/text_file.hpp"

#include <array>

#include "config/file/rewrite.hpp"
#include "protocol/text/digest.hpp"
#include "protocol/text/text.hpp"
#include "protocol/text/utf8.hpp"
#include "services/web/files/file_moves.hpp"
#include "services/web/page_request.hpp"

namespace troupe::web {
namespace {

bool ends_every_line_in_crlf(std::string_view text) {
  auto end = text.find('\n');
  if (end == std::string_view::npos || text.find("\r\r\n") != std::string_view::npos) return false;
  for (; end != std::string_view::npos; end = text.find('\n', end + 1))
    if (end == 0 || text[end - 1] != '\r') return false;
  return true;
}

std::string with_line_ends(std::string_view text, std::string_view from, std::string_view to) {
  std::string changed;
  for (auto end = text.find(from); end != std::string_view::npos; end = text.find(from)) {
    changed.append(text.substr(0, end)).append(to);
    text.remove_prefix(end + from.size());
  }
  return changed.append(text);
}

}  // namespace

std::optional<text_file> text_file::read(std::string bytes, const std::string& named_encoding) {
  text_file file{.named_encoding = named_encoding};
  if (named_encoding.empty()) {
    auto decoded = configuration::decode(std::move(bytes), "");
    if (!decoded) return std::nullopt;
    file.text = std::move(decoded->text);
    file.saved_as = decoded->saved_as;
  } else {
    auto text = configuration::convert_encoding(bytes, named_encoding.c_str(), "UTF-8");
    // Saving must not change the parts that were not edited.
    if (!text || configuration::convert_encoding(*text, "UTF-8", named_encoding.c_str()) != bytes)
      return std::nullopt;
    file.text = std::move(*text);
  }
  if (file.text.find('\0') != std::string::npos || !protocol::is_valid_utf8(file.text))
    return std::nullopt;
  file.has_crlf = ends_every_line_in_crlf(file.text);
  if (file.has_crlf) file.text = with_line_ends(file.text, "\r\n", "\n");
  return file;
}

std::string text_file::bytes_of(std::string_view edited) const {
  if (!protocol::is_valid_utf8(edited)) refuse(errc::usage, "the new text is not UTF-8");
  // The editor's text has its own CRs if it was read while the line ends were mixed.
  const auto lines = has_crlf ? with_line_ends(with_line_ends(edited, "\r\n", "\n"), "\n", "\r\n")
                              : std::string{edited};
  if (named_encoding.empty()) return configuration::encode(lines, saved_as);
  auto bytes = configuration::convert_encoding(lines, "UTF-8", named_encoding.c_str());
  if (!bytes || configuration::convert_encoding(*bytes, named_encoding.c_str(), "UTF-8") != lines)
    refuse(errc::usage, "the text has a character that " + protocol::escape_line(named_encoding) +
                            " lacks, so it was not saved");
  return std::move(*bytes);
}

std::string text_file::encoding_name() const {
  constexpr std::array names{"UTF-8", "UTF-8 with BOM", "UTF-16 LE", "UTF-16 BE"};
  return named_encoding.empty() ? names.at(static_cast<std::size_t>(saved_as)) : named_encoding;
}

std::string edit_text_file(const std::string& path, const std::string& version,
                           const std::string& named_encoding,
                           const std::function<std::string(const std::string&)>& change,
                           bool had_crlf) {
  std::string saved;
  configuration::rewrite_file(path, [&](const std::string& bytes) -> result<std::string> {
    auto file = text_file::read(bytes, named_encoding);
    if (!file || protocol::sha256_hex(bytes) != version || !path_exists(path))
      return error{errc::state_lost, '"' + protocol::escape_line(path.substr(path.rfind('/') + 1)) +
                                         "\" has changed on the disk"};
    file->has_crlf = file->has_crlf || had_crlf;
    auto edited = file->bytes_of(change(file->text));
    saved = protocol::sha256_hex(edited);
    return edited;
  }).value();
  return saved;
}

}  // namespace troupe::web
