#pragma once

#include <string>
#include <string_view>
#include <vector>

/// How the tool search cuts text into words, where the full-text index would not by itself.
namespace troupe::protocol {

/// `createEntity` as `create Entity`, and `HTTPServer` as `HTTP Server`.
std::string split_camel_case(std::string_view text);

/// Puts spaces around each Chinese, Japanese and Korean character. Spaces do not mark the words of
/// these scripts, so each character counts as a word.
std::string split_cjk(std::string_view text);

/// The first words of a query that say what it is about, so without "the", "of" and the like. They
/// have no ASCII character other than letters and digits.
std::vector<std::string> keywords_of(std::string_view query);

}  // namespace troupe::protocol
