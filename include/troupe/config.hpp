#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <troupe/result.hpp>
#include <troupe/settings.hpp>

namespace troupe {

/// How a server is reached. `http` is Streamable HTTP, and `sse` the older HTTP+SSE.
enum class transport_kind : std::uint8_t { stdio, http, sse, in_process };

/// As in JSON output.
std::string_view to_string(transport_kind kind);

/// Which MCP host's syntax for variables an entry uses.
enum class value_syntax : std::uint8_t {
  literal,      ///< Every value is used as written.
  troupe,       ///< `${VAR}`, `${VAR:-default}`, and in `env` its own key or a `!command`.
  claude_code,  ///< `${VAR}` and `${VAR:-default}`.
  cursor,       ///< `${env:VAR}`, `${workspaceFolder}` and `${userHome}`.
  vscode,       ///< The same, and `${input:id}`.
  windsurf,     ///< `${env:VAR}` and `${file:path}`.
  cline,        ///< `${env:VAR}`.
  gemini,       ///< `$VAR`, `${VAR}` and `${VAR:-default}`.
  opencode,     ///< `{env:VAR}` and `{file:path}`.
};

/// How Troupe gets a server's OAuth tokens. Most servers need none of this.
struct oauth_config {
  /// `authorization_code`, `client_credentials`, `jwt_bearer` or `enterprise`. Empty means the
  /// first, which is the only one that needs a person.
  std::string grant;
  /// Separated by spaces. Default: what the server asks for.
  std::string scope;

  /// A client that was registered beforehand, with its secret or its key in PEM if it has one.
  std::string client_id;
  std::string client_secret;
  std::string private_key;
  /// The address of a client ID metadata document, for authorization servers that take one.
  std::string client_metadata_url;

  /// The only authorization server to use, and where its metadata is if not in a usual place.
  std::string issuer;
  std::string issuer_metadata_url;

  /// Where the browser is sent back to. Default: `/callback` on a free loopback port.
  std::string redirect_uri;

  /// The JWT for `jwt_bearer`; for `enterprise`, the ID token from the identity provider.
  std::string assertion;
  std::string idp_token_url;
  std::string idp_client_id;
  std::string idp_client_secret;

  /// For a stdio server: the URL whose token it gets as `OAUTH_ACCESS_TOKEN`.
  std::string resource;

  /// Whether the authorization server is told which server a token is for. Entra ID refuses that.
  bool send_resource = true;
  /// More parameters for the address of the login page. They are used as written.
  string_map authorization_params;

  bool operator==(const oauth_config&) const = default;
};

/// Which clients of a daemon or gateway use one copy of a server.
enum class share_mode : std::uint8_t {
  project,    ///< Those whose project, roots and environment are equal.
  global,     ///< All of them.
  session,    ///< Each has its own.
  automatic,  ///< As `project`, until a client's first write gives it its own. `auto` in files.
};

/// What a local server may reach besides the system's folders, its program and folders of its own.
/// Each path is a file, or a folder with all that is below it, and is relative to the project.
struct sandbox_config {
  std::vector<std::string> read;
  /// These can be read too.
  std::vector<std::string> write;
  /// Whether it may use any network, loopback included.
  bool network = false;
  /// Exceptions to the above. The first can be neither read nor written.
  std::vector<std::string> deny_read;
  std::vector<std::string> deny_write;

  bool operator==(const sandbox_config&) const = default;
};

/// One server as configured, with variables unexpanded.
struct server_config {
  /// What the host and the catalog call the server.
  std::string name;
  transport_kind transport = transport_kind::stdio;

  /// For `stdio`: the program, which is looked for on the `PATH` that it gets. No shell is used.
  std::string command;
  std::vector<std::string> args;
  /// Relative to the project, which is also the default.
  std::string cwd;
  /// Added to what `env_file` and the inherited environment give.
  string_map env;
  /// A file of `KEY=VALUE` lines.
  std::string env_file;
  /// Whether the server gets the configuration's environment, but see `inherit_secrets`.
  bool inherit_env = true;
  /// Takes all `env` values, or those of the named keys, as written.
  bool literal_env = false;
  std::vector<std::string> literal_env_keys;

  /// For `http` and `sse`.
  std::string url;
  string_map headers;
  /// Takes `headers` values as written.
  bool literal_headers = false;
  /// The variable whose value is sent as `Authorization: Bearer`.
  std::string bearer_token_variable;
  /// Certificates in PEM that are trusted besides the system's. Relative to the project.
  std::string ca_file;

  /// Uses OAuth also for a stdio server, or in place of a configured `Authorization`.
  bool use_oauth = false;
  oauth_config oauth;

  /// A server that is not enabled never starts.
  bool enabled = true;
  /// Override the `settings` of the same name.
  std::optional<milliseconds> startup_timeout;
  std::optional<milliseconds> tool_timeout;
  /// Resends calls to `idempotentHint` tools after a lost connection, like read-only ones.
  bool retry_idempotent = false;
  /// The server's own tool names, with `*` and `?`. Unset allows all; `disabled_tools` wins.
  std::optional<std::vector<std::string>> enabled_tools;
  std::vector<std::string> disabled_tools;
  /// Whether the server's instructions are passed on.
  bool instructions = true;
  /// Saves context tokens: the tools are left out of a scope's list until that scope selects them.
  bool deferred = false;
  /// If the server's tools are cached, it does not start until the first call.
  bool lazy = false;
  /// `auto`, `legacy` or an MCP revision.
  std::string protocol = "auto";
  /// Default: `session` for servers that are known to keep a conversation's state behind
  /// read-only tools, else `automatic`.
  std::optional<share_mode> share;
  /// The nodes of the cluster on one of which it runs. Empty for this host itself.
  std::vector<std::string> node;

  /// How variables are expanded. By default they are not, as suits an entry that code fills in.
  value_syntax syntax = value_syntax::literal;
  /// The file that the entry came from, if any.
  std::string source;
  /// Set for entries of a project's files, which start nothing until they are trusted.
  bool from_project = false;
  /// What is wrong with the entry, if anything. Such a server is `failed` and never starts.
  std::string problem;
  /// The host whose file `source` is, such as `cursor`. Empty for the files that Troupe edits.
  std::string imported_from;
  /// Whether that host finds out by itself if `url` speaks Streamable HTTP or SSE.
  bool detects_transport = false;

  /// With `inherit_env`, also passes on the variables that look like credentials or that another
  /// entry names. `"inheritEnv": true` in a file sets this.
  bool inherit_secrets = false;
  /// The folders, relative to the project, or `file:` URIs that the server is given as its roots.
  /// Empty offers none. Default: `settings::roots`.
  std::optional<std::vector<std::string>> roots;
  /// Whether the server keeps nothing in its process from one call to the next, so that everybody
  /// may share it and a restart loses nothing. Default: true for some well-known packages.
  /// With false, a remote server's new session counts as a restart too.
  std::optional<bool> stateless;
  /// Lets the people who sign in to a gateway use the host's own login to this server. By default
  /// each logs in to it as themselves.
  bool shared_login = false;
  /// For `stdio`: confines the server and its descendants. It fails if the kernel cannot do that.
  std::optional<sandbox_config> sandbox;
  /// For `stdio`: the bytes that the server and its descendants may use before they are killed, as
  /// in a crash. From 1 MiB to 1 TiB.
  std::optional<std::size_t> memory_limit;
  /// A gateway is not ready while this server is enabled and cannot be used.
  bool required = false;

  bool operator==(const server_config&) const = default;
};

/// Says which files `load_config` reads, and how.
struct load_options {
  /// Default: the current directory.
  std::string project_dir;
  /// If not empty, only these files are read, and they are trusted.
  std::vector<std::string> files;
  /// Default: the process's environment.
  std::optional<string_map> environment;
  /// Takes the place of `settings::imports`.
  std::optional<std::vector<std::string>> imports;
  /// The host by whose rules `files` are read. Default: whichever their path or shape points to.
  /// Without `files`, that host's own files are read, and no others.
  std::string format;

  bool operator==(const load_options&) const = default;
};

/// Everything that a host runs. Comes from `load_config`, or is filled in by hand.
struct config {
  /// Of several entries with one name, the last that is trusted wins. A project's entry also wins
  /// if its name was trusted before, and is then `untrusted` until it is reviewed again.
  /// One from a file with no `command` or `url` is an overlay, which changes the winner instead.
  std::vector<server_config> servers;
  troupe::settings settings;
  /// Default: the current directory.
  std::string project_dir;
  /// What servers inherit and variables expand from. Default: the process's environment.
  std::optional<string_map> environment;

  /// What `load_config` ignored, each with its file and line.
  std::vector<std::string> warnings;
  /// How to load this configuration again, and the files, present or not, that it depends on.
  std::optional<load_options> origin;
  std::vector<std::string> files;
};

/// Reads the user's and the project's configuration. Starts nothing. A bad entry does not affect
/// the others (see `server_config::problem`). A file that cannot be read fails with `config`.
result<config> load_config(const std::string& project_dir);
/// The same, with a choice of files, environment and imports.
result<config> load_config(const load_options& options);

}  // namespace troupe
