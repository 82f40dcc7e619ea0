#include "config/secrets/redact.hpp"

#include <algorithm>

#include "config/secrets/credentials.hpp"
#include "config/values/headers_helper.hpp"
#include "config/values/oauth_fields.hpp"
#include "config/values/placeholders.hpp"
#include "config/values/variables.hpp"
#include "protocol/json/writer.hpp"
#include "protocol/text/ascii.hpp"

namespace troupe::configuration {
namespace {

constexpr std::string_view mask = "***";

/// The length of the placeholder of another host that `text` starts with, or 0.
std::size_t foreign_length(std::string_view text) {
  for (const auto syntax : {value_syntax::windsurf, value_syntax::vscode, value_syntax::opencode})
    if (const auto found = leading_placeholder(syntax, text);
        found && found->what != placeholder::kind::private_value)
      return found->text.size();
  return 0;
}

/// Masks all of `text` but its references, and punctuation between them.
std::string mask_literals(std::string_view text) {
  std::string out;
  std::size_t literal_start = 0;
  const auto end_literal = [&](std::size_t end) {
    const auto literal = text.substr(literal_start, end - literal_start);
    const bool punctuation =
        literal.size() == 1 && text.size() > 1 && !protocol::is_alphanumeric(literal.front());
    out += literal.empty() || punctuation ? literal : mask;
  };
  for (std::size_t at = 0; at < text.size();) {
    if (const auto length = foreign_length(text.substr(at)); length > 0) {
      end_literal(at);
      out += text.substr(at, length);
      literal_start = at += length;
      continue;
    }
    const auto found = leading_reference(text.substr(at));
    if (!found) {
      ++at;
      continue;
    }
    end_literal(at);
    out.append("${").append(found->name);
    if (found->fallback) out.append(":-").append(found->fallback->empty() ? "" : mask);
    out += '}';
    literal_start = at += found->length;
  }
  end_literal(text.size());
  return out;
}

std::string mask_parts(std::string_view text, const std::vector<std::string_view>& parts) {
  std::string out;
  const char* done = text.data();
  for (const auto part : parts) {
    out.append(done, part.data());
    out += is_shell_variable(part) && std::ranges::none_of(part, protocol::is_lower)
               ? std::string{part}
               : mask_literals(part);
    done = part.data() + part.size();
  }
  return out.append(done, text.data() + text.size());
}

std::string mask_credentials(std::string_view text) {
  return mask_parts(text, find_credentials(text));
}

/// Such as `GITHUB_TOKEN`. Without the underscore it could as well be a password.
bool names_a_variable(std::string_view text) {
  return is_variable_name(text) && std::ranges::none_of(text, protocol::is_lower) &&
         text.find('_') != std::string_view::npos && !looks_like_token(text);
}

std::string mask_value(const server_config& entry, std::string_view key, std::string_view text,
                       bool literal) {
  if (literal) return std::string{text.empty() ? "" : mask};
  const bool is_variable =
      (passes_variable_on(entry, key, text) && (text == key || names_a_variable(text))) ||
      (text.starts_with('$') && names_a_variable(text.substr(1)));
  if (is_variable) return std::string{text};
  if (key == headers_helper_key && headers_helper_of(entry) != nullptr)
    return mask_credentials(text);
  if (entry.syntax == value_syntax::troupe && text.starts_with('!')) return mask_credentials(text);
  for (const std::string_view scheme : {"Bearer ", "Basic "})
    if (text.starts_with(scheme))
      return std::string{scheme} + mask_literals(text.substr(scheme.size()));
  return mask_literals(text);
}

}  // namespace

server_config masked(const server_config& entry) {
  auto copy = entry;
  copy.command = mask_credentials(entry.command);
  copy.url = mask_credentials(entry.url);
  for (std::size_t index = 0; index < entry.args.size(); ++index) {
    const std::string_view previous = index == 0 ? std::string_view{} : entry.args[index - 1];
    copy.args[index] = mask_parts(entry.args[index], find_credentials(previous, entry.args[index]));
  }
  for (auto& [name, text] : copy.env)
    text = mask_value(entry, name, text, is_literal_env(entry, name));
  for (auto& [name, text] : copy.headers)
    text = mask_value(entry, name, text, entry.literal_headers);
  for (const auto& [key, member, kind] : oauth_values) {
    auto& text = copy.oauth.*member;
    if (kind == oauth_value::url) text = mask_credentials(text);
    if (kind == oauth_value::secret) text = mask_value(entry, key, text, false);
  }
  // Somebody may have put the token itself here.
  if (const auto& name = entry.bearer_token_variable;
      !name.empty() && (!is_variable_name(name) || looks_like_token(name)))
    copy.bearer_token_variable = mask;
  return copy;
}

std::string redact(std::string_view text, const std::vector<std::string>& secrets) {
  // Marking first leaves nothing of secrets that overlap.
  std::vector<bool> hidden;
  const auto hide = [&](std::string_view secret) {
    std::size_t marked = 0;
    for (auto at = text.find(secret); at != std::string_view::npos;
         at = text.find(secret, at + 1)) {
      hidden.resize(text.size());
      for (marked = std::max(marked, at); marked < at + secret.size(); ++marked)
        hidden[marked] = true;
    }
  };
  for (const auto& secret : secrets) {
    if (secret.empty()) continue;
    hide(secret);
    const auto escaped = protocol::json_string(secret);
    if (escaped.size() != secret.size() + 2)
      hide(std::string_view{escaped}.substr(1, escaped.size() - 2));
  }
  if (hidden.empty()) return std::string{text};
  std::string out;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (!hidden[at]) {
      out += text[at];
    } else if (at == 0 || !hidden[at - 1]) {
      out += mask;
    }
  }
  return out;
}

}  // namespace troupe::configuration
