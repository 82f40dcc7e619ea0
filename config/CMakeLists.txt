find_package(tomlplusplus REQUIRED)

troupe_add_layer(troupe_config
  SOURCES
    defaults.cpp
    edit.cpp
    editing/entry_writer.cpp
    editing/splice.cpp
    fault.cpp
    file/document.cpp
    file/encoding.cpp
    file/read.cpp
    file/relaxed_json.cpp
    file/rewrite.cpp
    file/toml.cpp
    formats/claude_code.cpp
    formats/entries.cpp
    formats/field.cpp
    formats/oauth.cpp
    hosts/hosts.cpp
    hosts/import.cpp
    hosts/merge.cpp
    hosts/readers/claude.cpp
    hosts/readers/codex.cpp
    hosts/readers/editors.cpp
    hosts/readers/gemini.cpp
    hosts/readers/opencode.cpp
    hosts/readers/relatives.cpp
    hosts/readers/zed.cpp
    hosts/recognise.cpp
    hosts/troupe/chat_settings.cpp
    hosts/troupe/entries.cpp
    hosts/troupe/settings.cpp
    hosts/wrapped.cpp
    load.cpp
    paths.cpp
    policy/filters.cpp
    policy/select.cpp
    policy/sharing.cpp
    policy/trust.cpp
    resolve.cpp
    resolving/filler.cpp
    secrets/credentials.cpp
    secrets/redact.cpp
    secrets/secret_set.cpp
    values/command_line.cpp
    values/env_file.cpp
    values/placeholders.cpp
    values/variables.cpp
  PUBLIC troupe_protocol
  PRIVATE tomlplusplus::tomlplusplus)
set_source_files_properties(file/toml.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
