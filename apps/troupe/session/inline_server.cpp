#include "apps/troupe/session/inline_server.hpp"

#include "apps/troupe/syntax/words.hpp"
#include "config/defaults.hpp"
#include "config/values/variables.hpp"
#include "protocol/http/url.hpp"
#include "protocol/text/text.hpp"

namespace troupe::cli {
namespace {

result<server_config> remote_entry(const invocation& line) {
  server_config entry{
      .name = inline_server_name, .transport = transport_kind::http, .url = line.value("--url")};
  if (const auto parsed = protocol::parse_url(entry.url); !parsed)
    return usage_error("--url " + parsed.error().message);
  for (const std::string_view header : line.values("--header")) {
    const auto colon = header.find(':');
    if (colon == std::string_view::npos) return usage_error("--header takes 'NAME: VALUE'");
    entry.headers[std::string{protocol::trim(header.substr(0, colon))}] =
        protocol::trim(header.substr(colon + 1));
  }
  return entry;
}

/// As in a shell, words such as `NAME=value` before the program set its variables.
result<server_config> local_entry(const invocation& line) {
  const auto split = split_words(line.value("--stdio"));
  if (split.open_quote != 0 || split.open_escape)
    return usage_error("the command of --stdio ends within a quote or after a backslash");
  server_config entry{.name = inline_server_name};
  for (const auto& word : split.words) {
    const auto name = word.substr(0, configuration::variable_name_length(word));
    if (!entry.command.empty())
      entry.args.push_back(word);
    else if (!name.empty() && word.starts_with(name + '='))
      entry.env[name] = word.substr(name.size() + 1);
    else
      entry.command = word;
  }
  if (entry.command.empty())
    return usage_error("--stdio takes a command, such as 'npx -y PACKAGE'");
  return entry;
}

}  // namespace

result<config> inline_configuration(const invocation& line, load_options sources) {
  if (line.has("--url") && line.has("--stdio")) return usage_error("give either --url or --stdio");
  auto entry = line.has("--url") ? remote_entry(line) : local_entry(line);
  if (!entry) return entry.error();
  sources.imports.emplace();
  config made{.servers = {std::move(*entry)}, .project_dir = sources.project_dir};
  if (const auto loaded = load_config(sources)) made.settings = loaded->settings;
  made.settings.filters.clear();
  configuration::complete(made);
  return made;
}

}  // namespace troupe::cli
