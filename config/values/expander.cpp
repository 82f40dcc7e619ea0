#include "config/values/expander.hpp"

#include <filesystem>

#include "config/failure.hpp"
#include "config/file/read.hpp"
#include "config/secrets/redact.hpp"
#include "config/values/headers_helper.hpp"
#include "config/values/variables.hpp"
#include "protocol/http/url.hpp"
#include "protocol/json/view.hpp"
#include "protocol/lifecycle/error_context.hpp"
#include "protocol/text/ascii.hpp"
#include "protocol/text/text.hpp"

namespace troupe::configuration {

std::optional<std::string> value_expander::named_value(const std::string& map,
                                                       const std::string& name,
                                                       const std::string& text, bool literal) {
  const auto key = map + "." + protocol::escape_line(name);
  const bool indirect = !literal && entry_.syntax == value_syntax::troupe;
  std::string value;
  if (indirect && text.starts_with('!')) {
    value = printed(key, expanded(key, protocol::trim(std::string_view{text}.substr(1))));
  } else if (!literal && passes_variable_on(entry_, name, text)) {
    const auto named = variable(text);
    if (!named && entry_.imported_from != "omp") return std::nullopt;
    value = named.value_or(text);
  } else {
    value = literal ? text : expanded(key, text);
  }
  const bool may_vanish = indirect || (map == "headers" && is_other_hosts(entry_.syntax));
  if (may_vanish && value.empty()) return std::nullopt;
  secrets_.add_named(name, protocol::trim(value));
  return value;
}

string_map value_expander::helper_headers(const std::string& url) {
  const auto* helper = headers_helper_of(entry_);
  if (helper == nullptr) return {};
  const bool is_claude = entry_.syntax == value_syntax::claude_code;
  const std::string key = is_claude ? "headersHelper" : "http_headers_helper";
  // Other users can read a command line, so the URL goes without whatever may be secret.
  const auto address = protocol::parse_url(url);
  const auto shown_url = address ? redact(address->shown(), secrets_.values()) : "";
  // Through this variable a helper of the user's could run an untrusted project's code.
  const auto project =
      context_.policy.distrusts_folder
          ? "unset CLAUDE_PROJECT_DIR"
          : "export CLAUDE_PROJECT_DIR=" + protocol::shell_word(context_.project_dir);
  // As a function, so that an error names the field and not `export`.
  const auto with_variables =
      key + " () { " + *helper +
      "\n}; export CLAUDE_CODE_MCP_SERVER_NAME=" + protocol::shell_word(entry_.name) +
      " CLAUDE_CODE_MCP_SERVER_URL=" + protocol::shell_word(shown_url) + "; " + project + "; " +
      key;
  const auto output = json_text::parse(printed(key, is_claude ? with_variables : *helper));
  const auto object = output ? protocol::json_view{*output} : protocol::json_view{};
  bool is_valid = object.is_object();
  string_map headers;
  for (const auto& [name, value] : object.members()) {
    is_valid = is_valid && value.is_string();
    const auto& text = headers[name.string().value_or("")] = value.string().value_or("");
    secrets_.add_output(text);
    // A server may repeat the token without its scheme.
    secrets_.add_output(text.substr(text.rfind(' ') + 1));
  }
  if (!is_valid) fail(key, "must print a JSON object whose values are strings");
  return headers;
}

std::string value_expander::printed(const std::string& key, const std::string& command) {
  if (command.empty()) fail(key, "has no command after its !");
  if (command.find('\0') != std::string::npos) fail(key, "has a NUL character");
  const auto output = output_(command);
  if (!output) fail(key, "needs the output of a command that has not run");
  std::string value{protocol::trim(output.value_or(""))};
  if (value.empty()) fail(key, "has a !command that printed nothing; make it print the value");
  secrets_.add_output(value);
  return value;
}

std::string value_expander::project_path(const std::string& key, const std::string& text) {
  const auto relative = path(key, text);
  if (relative.empty() || relative == ".") return context_.project_dir;
  return std::filesystem::path{context_.project_dir} / relative;
}

std::string value_expander::path(const std::string& key, const std::string& text) {
  if (text == "~" || text.starts_with("~/")) {
    if (entry_.syntax == value_syntax::troupe) return expanded(key, "${HOME}" + text.substr(1));
    if (entry_.syntax == value_syntax::vscode) return expanded(key, "${userHome}" + text.substr(1));
  }
  return expanded(key, text);
}

std::string value_expander::expanded(const std::string& key, std::string_view text) {
  if (entry_.syntax == value_syntax::literal) return std::string{text};
  if (is_other_hosts(entry_.syntax))
    return replace_placeholders(entry_.syntax, text,
                                [&](const placeholder& found) { return filled(key, found); });
  auto value = expand(text, [this](std::string_view name) { return variable(name); });
  if (value) return std::move(*value);
  fail(key, value.error().message);
  return {};
}

std::string value_expander::filled(const std::string& key, const placeholder& found) {
  switch (found.what) {
    case placeholder::kind::variable:
      return filled_variable(key, found);
    case placeholder::kind::file:
      return file_text(key, file_named(found, entry_, context_.environment));
    case placeholder::kind::project:
      return context_.project_dir;
    case placeholder::kind::project_name:
      return std::filesystem::path{context_.project_dir}.filename();
    case placeholder::kind::separator:
      return "/";
    case placeholder::kind::private_value:
      break;
  }
  fail(key, "has " + protocol::escape_line(found.text) + ", which only its own host can fill in");
  return {};
}

std::string value_expander::filled_variable(const std::string& key, const placeholder& found) {
  if (auto value = variable(found.name)) return std::move(*value);
  if (found.fallback) return std::string{*found.fallback};
  const bool is_gemini = entry_.syntax == value_syntax::gemini;
  if (found.empty_if_unset || (is_gemini && key.starts_with("env."))) return {};
  // As in `sh -c 'echo $line'`, this may be meant for the program.
  if (is_gemini && key == "args" && !found.text.ends_with('}')) return std::string{found.text};
  fail(key, "needs the variable " + protocol::escape_line(found.name) + ", which is not set");
  return {};
}

std::string value_expander::file_text(const std::string& key, const std::string& file) {
  const auto content = read_file(file);
  if (!content || content->kind == file_kind::missing) {
    fail(key, "needs the file " + (content ? protocol::escape_line(file) + ", which is missing"
                                           : content.error().message));
    return {};
  }
  std::string value{protocol::trim(content->bytes)};
  secrets_.add_output(value);
  return value;
}

std::optional<std::string> value_expander::variable(std::string_view name) {
  // One that is inherited would be that of whichever project started this process.
  if (entry_.syntax == value_syntax::claude_code && name == "CLAUDE_PROJECT_DIR")
    return context_.project_dir;
  auto value = peek(name);
  if (value) secrets_.add_fetched(name, protocol::trim(*value));
  return value;
}

std::optional<std::string> value_expander::peek(std::string_view name) const {
  if (auto value = context_.lookup ? context_.lookup(name) : std::nullopt) return value;
  const auto found = context_.environment.find(name);
  return found != context_.environment.end() ? std::optional{found->second} : std::nullopt;
}

void value_expander::fail(const std::string& key, const std::string& what) {
  if (!failure_) failure_ = config_error(key + " " + what);
}

}  // namespace troupe::configuration
