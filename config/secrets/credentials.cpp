#include "config/secrets/credentials.hpp"

#include <algorithm>
#include <initializer_list>
#include <string>

#include "config/values/variables.hpp"
#include "protocol/text/ascii.hpp"

namespace troupe::configuration {
namespace {

/// As a variable it is the shell's; in a connection string it labels the password.
constexpr std::string_view working_directory = "PWD";

bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

/// `exaApiKey` and `EXA_API_KEY` both give exa, api, key.
std::vector<std::string> words_of(std::string_view name) {
  std::vector<std::string> words;
  char previous = ' ';
  for (const char c : name) {
    if (protocol::is_alphanumeric(c)) {
      if (!protocol::is_alphanumeric(previous) ||
          (protocol::is_lower(previous) && protocol::is_upper(c)))
        words.emplace_back();
      words.back() += protocol::lower_case({&c, 1});
    }
    previous = c;
  }
  return words;
}

bool is_word_character(char c) {
  return protocol::is_alphanumeric(c) || protocol::is_one_of(c, "_-");
}

bool has_key_prefix(std::string_view word) {
  constexpr std::string_view prefixes[] = {
      "sk-",    "sk_",   "rk_",   "ghp_",  "gho_", "ghs_", "ghu_", "github_pat_",
      "glpat-", "xoxb-", "xoxp-", "xapp-", "AKIA", "AIza", "hf_",  "ntn_"};
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) {
    return word.starts_with(prefix) && word.size() >= prefix.size() + 8;
  });
}

bool has_secret_fallback(const variable_reference& found) {
  if (!found.fallback) return false;
  return (is_credential_name(found.name) && !is_harmless(found.name, *found.fallback)) ||
         !find_credentials(*found.fallback).empty();
}

/// Whether what stands between a URL's `://` and its next slash can only be `user:pass`, cut short
/// by a slash in the password.
bool ends_within_password(std::string_view authority) {
  const auto colon = authority.rfind(':');
  if (colon == std::string_view::npos || protocol::is_one_of(authority.back(), "]}") ||
      authority.find('@') != std::string_view::npos)
    return false;
  const auto port = authority.substr(colon + 1);
  return port.empty() || !std::ranges::all_of(port, protocol::is_digit);
}

/// Walks a text once, from left to right.
class credential_scanner {
 public:
  explicit credential_scanner(std::string_view text) : text_(text) {}

  std::vector<std::string_view> run() && {
    while (at_ < text_.size()) {
      if (const auto found = leading_reference(rest())) {
        if (has_secret_fallback(*found)) parts_.push_back(rest().substr(0, found->length));
        at_ += found->length;
      } else if (rest().starts_with("://")) {
        at_ += 3;
        scan_user();
      } else if (is_word_character(text_[at_])) {
        scan_word();
      } else {
        ++at_;
      }
    }
    return std::move(parts_);
  }

 private:
  std::string_view rest() const { return text_.substr(at_); }

  void skip(std::string_view characters) {
    at_ = std::min(text_.find_first_not_of(characters, at_), text_.size());
  }

  void scan_user() {
    auto url = rest().substr(0, rest().find("://"));
    url = url.substr(0, url.find_first_of(" \t\"'"));
    auto authority = url.substr(0, url.find('/'));
    if (ends_within_password(authority)) authority = url.substr(0, url.find('/', url.find('@')));
    if (const auto end = authority.rfind('@'); end != std::string_view::npos) {
      parts_.push_back(authority.substr(0, end));
      at_ += end;
    }
  }

  void scan_word() {
    const bool in_query = at_ > 0 && protocol::is_one_of(text_[at_ - 1], "?&");
    const bool is_variable = at_ > 0 && text_[at_ - 1] == '$';
    const auto word =
        rest().substr(0, std::ranges::find_if_not(rest(), is_word_character) - rest().begin());
    at_ += word.size();
    if (word.starts_with("eyJ") && rest().starts_with('.')) {
      at_ -= word.size();
      take_until(" \t\"'&,");
    } else if (looks_like_token(word)) {
      parts_.push_back(word);
    } else if (in_query && rest().starts_with('=')) {
      ++at_;
      take_until("&# \t\"'");
    } else if (is_scheme(word) && rest().starts_with(' ')) {
      skip(" ");
      take_until(" \t\"'\\");
    } else if (is_credential_name(word) || (word == working_directory && !is_variable)) {
      scan_labelled_value(word.starts_with('-'));
    }
  }

  static bool is_scheme(std::string_view word) {
    return is_among(protocol::lower_case(word), {"bearer", "basic"});
  }

  /// After a credential's name: `=value`, `: value`, `":"value"`, or after an option a blank.
  void scan_labelled_value(bool after_option) {
    skip("\\\"'");
    const bool spaced = after_option && rest().starts_with(' ');
    skip(" ");
    if (rest().starts_with("://")) return;
    const bool header = rest().starts_with(':');
    if (header || rest().starts_with('=')) {
      ++at_;
    } else if (!spaced || rest().starts_with('-')) {
      return;
    }
    skip(" \\");
    const auto quote =
        rest().starts_with('"') || rest().starts_with('\'') ? rest().substr(0, 1) : "";
    at_ += quote.size();
    if (const auto blank = rest().substr(0, 7).find(' ');
        blank != std::string_view::npos && is_scheme(rest().substr(0, blank)))
      at_ += blank + 1;
    take_until(!quote.empty() ? quote : header ? "\"'\r\n" : " \t\"'");
  }

  void take_until(std::string_view stops) {
    const auto start = at_;
    while (at_ < text_.size() && !protocol::is_one_of(text_[at_], stops)) {
      const auto found = leading_reference(rest());
      at_ += found ? found->length : 1;
    }
    if (at_ > start) parts_.push_back(text_.substr(start, at_ - start));
  }

  std::string_view text_;
  std::size_t at_ = 0;
  std::vector<std::string_view> parts_;
};

}  // namespace

bool is_credential_name(std::string_view name) {
  const auto words = words_of(name);
  if (words.empty()) return false;
  const auto has = [&](std::string_view word) { return std::ranges::count(words, word) > 0; };
  // Whoever knows the address of a webhook can post to it.
  if (has("webhook") && is_among(words.back(), {"webhook", "url", "uri"})) return true;
  // OpenTelemetry's exporters take a collector's key in these.
  if (has("otlp") && words.back() == "headers") return true;
  if (is_among(words.back(), {"file", "path", "dir", "sock", "url", "type", "mode", "method"}))
    return false;
  // Other sessions, such as the desktop's, are no secret.
  if (has("session") && is_among(words.front(), {"bw", "op", "fastlane", "telegram"})) return true;
  if (words.back() == "pwd" && name != working_directory) return true;
  return std::ranges::any_of(words, [](const std::string& word) {
    return is_among(word, {"key",        "apikey",      "pass",      "pw",     "passwd",
                           "creds",      "passphrase",  "pat",       "auth",   "authorization",
                           "credential", "credentials", "cookie",    "jwt",    "bearer",
                           "signature",  "dsn",         "sshpass",   "pgpass", "dbpass",
                           "accesskey",  "secretkey",   "privatekey"}) ||
           word.ends_with("token") || word.ends_with("secret") || word.ends_with("password");
  });
}

bool is_harmless(std::string_view name, std::string_view value) {
  if (value.size() < 4 || is_among(protocol::lower_case(value), {"true", "false", "none", "null"}))
    return true;
  if (is_credential_name(name)) return false;
  return value.size() < 8 || value.starts_with('/') || value.starts_with("./") ||
         value.starts_with("../") || value.starts_with("~/");
}

bool holds_credential(std::string_view name, std::string_view value) {
  if (is_credential_name(name)) return !is_harmless(name, value);
  if (has_key_prefix(value) || value.find("PRIVATE KEY-----") != std::string_view::npos)
    return true;
  const auto lower = protocol::lower_case(value);
  if (lower.find("password=") != std::string::npos ||
      lower.find("accountkey=") != std::string::npos ||
      lower.starts_with("https://hooks.slack.com/") ||
      lower.starts_with("https://discord.com/api/webhooks/"))
    return true;
  const auto scheme = value.find("://");
  if (scheme == std::string_view::npos) return false;
  const auto user_end = value.find('@', scheme);
  return user_end != std::string_view::npos && value.find(':', scheme + 1) < user_end;
}

bool looks_like_token(std::string_view word) {
  if (!std::ranges::all_of(word, is_word_character)) return false;
  if (has_key_prefix(word)) return true;
  // Names seldom switch between letters and digits; random text does so all the time.
  std::size_t switches = 0;
  for (std::size_t at = 1; at < word.size(); ++at)
    if (protocol::is_alphanumeric(word[at - 1]) && protocol::is_alphanumeric(word[at]) &&
        protocol::is_digit(word[at - 1]) != protocol::is_digit(word[at]))
      ++switches;
  return word.size() >= 20 && switches >= 4;
}

std::vector<std::string_view> find_credentials(std::string_view text) {
  return credential_scanner{text}.run();
}

std::vector<std::string_view> find_credentials(std::string_view previous,
                                               std::string_view argument) {
  const bool announced = previous.starts_with('-') &&
                         std::ranges::all_of(previous, is_word_character) &&
                         is_credential_name(previous);
  if (announced && !argument.empty() && !argument.starts_with("--")) return {argument};
  return find_credentials(argument);
}

}  // namespace troupe::configuration
