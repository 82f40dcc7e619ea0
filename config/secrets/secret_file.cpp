#include "config/secrets/secret_file.hpp"

#include <sstream>

#include "config/file/encoding.hpp"
#include "config/file/read.hpp"
#include "protocol/text/text.hpp"

namespace troupe::configuration {

result<std::vector<std::string>> read_secret_lines(const std::string& path) {
  auto file = read_file(path);
  if (!file) return file.error();
  if (file->kind == file_kind::missing)
    return error{errc::config, protocol::escape_line(path) + ": there is no such file"};
  const auto decoded = decode(std::move(file->bytes), path);
  if (!decoded) return decoded.error();
  std::vector<std::string> secrets;
  std::istringstream text{decoded->text};
  for (std::string line; std::getline(text, line);)
    if (const auto secret = protocol::trim(line); !secret.empty()) secrets.emplace_back(secret);
  if (secrets.empty()) return error{errc::config, protocol::escape_line(path) + ": it is empty"};
  return secrets;
}

result<std::vector<std::string>> read_store_keys(const string_map& environment) {
  constexpr std::size_t shortest_key = 32;
  const auto named = environment.find("TROUPE_STORE_KEY_FILE");
  if (named == environment.end() || named->second.empty()) return std::vector<std::string>{};
  auto keys = read_secret_lines(named->second);
  if (!keys) return error{errc::config, "TROUPE_STORE_KEY_FILE: " + keys.error().message};
  for (const auto& key : *keys)
    if (key.size() < shortest_key)
      return error{
          errc::config,
          "TROUPE_STORE_KEY_FILE: each line must be a random key of at least 32 characters"};
  return keys;
}

}  // namespace troupe::configuration
