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
    filters.cpp
    formats/chat_settings.cpp
    formats/claude_code.cpp
    formats/entries.cpp
    formats/field.cpp
    formats/oauth.cpp
    formats/troupe.cpp
    formats/troupe_settings.cpp
    hosts/claude.cpp
    hosts/codex.cpp
    hosts/editors.cpp
    hosts/gemini.cpp
    hosts/hosts.cpp
    hosts/import.cpp
    hosts/merge.cpp
    hosts/opencode.cpp
    hosts/recognise.cpp
    hosts/relatives.cpp
    hosts/wrapped.cpp
    hosts/zed.cpp
    load.cpp
    paths.cpp
    redact.cpp
    resolve.cpp
    select.cpp
    sharing.cpp
    trust.cpp
    values/command_line.cpp
    values/credentials.cpp
    values/env_file.cpp
    values/placeholders.cpp
    values/secret_set.cpp
    values/variables.cpp
  PUBLIC troupe_protocol
  PRIVATE tomlplusplus::tomlplusplus)
set_source_files_properties(file/toml.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
