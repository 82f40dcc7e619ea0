#include "protocol/oauth/form.hpp"

#include <algorithm>

#include <troupe/result.hpp>

#include "protocol/http/url.hpp"
#include "protocol/text/text.hpp"

namespace troupe::oauth {
namespace {

std::vector<std::string_view> pieces(std::string_view text, char separator) {
  std::vector<std::string_view> found;
  while (!text.empty()) {
    const auto piece = text.substr(0, text.find(separator));
    if (!piece.empty()) found.push_back(piece);
    text.remove_prefix(std::min(text.size(), piece.size() + 1));
  }
  return found;
}

std::string form_decode(std::string_view text) {
  std::string spaced{text};
  std::ranges::replace(spaced, '+', ' ');
  return protocol::percent_decode(spaced);
}

bool has_scope(std::string_view scopes, std::string_view scope) {
  return std::ranges::count(pieces(scopes, ' '), scope) > 0;
}

}  // namespace

std::string encode_form(const form& fields) {
  std::string out;
  for (const auto& [name, value] : fields)
    if (!value.empty())
      out.append(out.empty() ? "" : "&").append(name).append("=") +=
          protocol::percent_encode(value);
  return out;
}

form decode_form(std::string_view text) {
  form fields;
  for (const auto field : pieces(text, '&')) {
    const auto name = field.substr(0, field.find('='));
    fields.emplace_back(form_decode(name),
                        form_decode(field.substr(std::min(field.size(), name.size() + 1))));
  }
  return fields;
}

std::string form_value(const form& fields, std::string_view name) {
  const auto found = std::ranges::find(fields, name, &form::value_type::first);
  return found != fields.end() ? found->second : std::string{};
}

std::string unite_scopes(std::string_view first, std::string_view second) {
  // A link with more would not open, and a server must not make the stored list grow for ever.
  constexpr std::size_t most_bytes = 8192;
  const auto is_printable = [](char c) { return c > ' ' && c < 0x7f; };
  std::string out;
  for (const auto scopes : {first, second})
    for (const auto scope : pieces(scopes, ' '))
      if (out.size() + scope.size() < most_bytes && std::ranges::all_of(scope, is_printable) &&
          !has_scope(out, scope))
        out.append(out.empty() ? "" : " ").append(scope);
  return out;
}

std::string without_scope(std::string_view scopes, std::string_view unwanted) {
  std::string out;
  for (const auto scope : pieces(scopes, ' '))
    if (scope != unwanted) out.append(out.empty() ? "" : " ").append(scope);
  return out;
}

bool covers_scopes(std::string_view held, std::string_view wanted) {
  return std::ranges::all_of(pieces(wanted, ' '),
                             [&](std::string_view scope) { return has_scope(held, scope); });
}

json_text read_object(std::string body) {
  if (body.starts_with("\xEF\xBB\xBF")) body.erase(0, 3);
  const auto parsed = json_text::parse(std::move(body));
  return parsed && protocol::json_view{*parsed}.is_object() ? *parsed : json_text{};
}

std::string text_in(protocol::json_view object, std::string_view key) {
  return object[key].string().value_or("");
}

std::vector<std::string> list_in(protocol::json_view object, std::string_view key) {
  constexpr std::size_t most_items = 1000;
  std::vector<std::string> list;
  for (const auto& element : object[key].elements())
    if (auto item = element.value.string(); item && list.size() < most_items)
      list.push_back(std::move(*item));
  return list;
}

bool lists(const std::vector<std::string>& list, std::string_view item) {
  return std::ranges::find(list, item) != list.end();
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t shown = 300;
  return protocol::escape_line(text.substr(0, shown)) + (text.size() > shown ? "..." : "");
}

}  // namespace troupe::oauth
