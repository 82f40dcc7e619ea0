#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "config/file/encoding.hpp"

namespace troupe::web {

/// The editor and the search take no larger file.
constexpr std::size_t most_text_bytes = std::size_t{5} << 20;

/// A file's text as the editor has it, and how to turn that back into the file's bytes.
struct text_file {
  /// `named_encoding` is one of iconv's, which the user has chosen. Without it, the file must be
  /// UTF-8, or UTF-16 with a byte-order mark. Unset if the bytes are no such text.
  static std::optional<text_file> read(std::string bytes, const std::string& named_encoding = {});

  /// Throws `bad_result` if the encoding lacks one of the characters.
  std::string bytes_of(std::string_view edited) const;
  std::string encoding_name() const;

  /// UTF-8. If every line ends in CR LF, they end in LF here.
  std::string text;
  bool has_crlf = false;
  configuration::encoding saved_as = configuration::encoding::utf8;
  std::string named_encoding;
};

/// Replaces the file in one step with what `change` makes of its text, if its bytes still have the
/// SHA-256 `version`. Gives the new version. Throws `bad_result`, with `state_lost` if they have
/// not.
/// `had_crlf` is for a text that began from an earlier version, which had those line ends.
std::string edit_text_file(const std::string& path, const std::string& version,
                           const std::string& named_encoding,
                           const std::function<std::string(const std::string&)>& change,
                           bool had_crlf = false);

}  // namespace troupe::web
