#pragma once

#include <string_view>
#include <vector>

/// Heuristics for what is secret. A false positive only masks some text, while a false negative
/// leaks a credential, so they lean towards yes.
namespace troupe::configuration {

/// Whether a variable, header or option of that name usually holds a credential.
bool is_credential_name(std::string_view name);

/// Whether a value gives nothing away: it is very short, a flag, a small number or, unless `name`
/// is a credential's, short or a path. Hiding such values would garble every message.
bool is_harmless(std::string_view name, std::string_view value);

/// Whether a variable holds one, by its name, or because its value is a provider's key, a private
/// key or a connection string with a password.
bool holds_credential(std::string_view name, std::string_view value);

/// Whether a word has the look of a generated key.
bool looks_like_token(std::string_view word);

/// The parts of `text`, in order, that look like credentials: a URL's user and query values, what
/// follows `token=`, `--password` or `Bearer`, and generated keys. A part may hold `${...}`.
std::vector<std::string_view> find_credentials(std::string_view text);

/// The same for a command's argument, which is one as a whole after an option such as `--token`.
std::vector<std::string_view> find_credentials(std::string_view previous,
                                               std::string_view argument);

}  // namespace troupe::configuration
