#include "protocol/serving/uri_template.hpp"

#include <algorithm>
#include <cctype>

#include "protocol/http/url.hpp"
#include "protocol/json/writer.hpp"

namespace troupe::protocol {
namespace {

bool is_variable_name(std::string_view name) {
  return !name.empty() && name.front() != '.' && std::ranges::all_of(name, [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c == '.';
  });
}

}  // namespace

result<uri_template> uri_template::parse(std::string_view text) {
  uri_template parsed;
  while (!text.empty()) {
    if (const auto literal = text.substr(0, text.find('{')); !literal.empty()) {
      parsed.parts_.push_back({std::string{literal}});
      text.remove_prefix(literal.size());
      continue;
    }
    const auto close = text.find('}');
    if (close == std::string_view::npos) return error{errc::usage, "a \"{\" is never closed"};
    const bool reserved = text.starts_with("{+");
    const auto name = text.substr(0, close).substr(reserved ? 2 : 1);
    if (!is_variable_name(name))
      return error{errc::usage,
                   std::string{text.substr(0, close + 1)} + " is neither {name} nor {+name}"};
    parsed.parts_.push_back({std::string{name}, true, reserved});
    text.remove_prefix(close + 1);
  }
  return parsed;
}

std::optional<json_text> uri_template::match(std::string_view uri) const {
  // fits[i][at]: whether the parts from i on match the URI from there on.
  std::vector fits(parts_.size() + 1, std::vector<bool>(uri.size() + 1));
  fits.back().back() = true;
  for (auto i = parts_.size(); i-- > 0;) {
    const auto& piece = parts_[i];
    for (auto at = uri.size(); at-- > 0;)
      fits[i][at] =
          piece.variable
              ? piece.takes(uri[at]) && (fits[i + 1][at + 1] || fits[i][at + 1])
              : uri.substr(at).starts_with(piece.text) && fits[i + 1][at + piece.text.size()];
  }
  if (!fits[0][0]) return {};

  object_writer variables;
  for (std::size_t i = 0, at = 0; i < parts_.size(); ++i) {
    if (!parts_[i].variable) {
      at += parts_[i].text.size();
      continue;
    }
    const auto start = at++;
    while (fits[i][at]) ++at;
    variables.string(parts_[i].text, percent_decode(uri.substr(start, at - start)));
  }
  return variables.finish();
}

}  // namespace troupe::protocol
