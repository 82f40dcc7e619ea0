# How the product's sources are grouped into translation units, and which are optimised less.
#
# Each unit pays one to three seconds for its headers, so a small layer is one unit. A large layer
# is split here, so that an edit of one file recompiles only a part of it.

# troupe_split_units(TARGET PATTERN...)
# The sources whose relative path starts with a PATTERN, a regular expression, form one unit. The
# first match counts, and the sources without one form the last unit.
function(troupe_split_units target)
  if(NOT TARGET ${target})
    return()
  endif()
  get_target_property(sources ${target} SOURCES)
  get_target_property(folder ${target} SOURCE_DIR)
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  set(unit 0)
  foreach(pattern IN LISTS ARGN ITEMS ".")
    set(members ${sources})
    list(FILTER members INCLUDE REGEX "^(${pattern})")
    list(FILTER sources EXCLUDE REGEX "^(${pattern})")
    if(NOT members AND NOT pattern STREQUAL ".")
      message(AUTHOR_WARNING "No source of ${target} matches ${pattern}")
    endif()
    list(TRANSFORM members PREPEND "${folder}/")
    set_property(SOURCE ${members} TARGET_DIRECTORY ${target} PROPERTY UNITY_GROUP ${unit})
    math(EXPR unit "${unit} + 1")
  endforeach()
endfunction()

# The files of one actor, and those that a call passes through, stay together for inlining.
troupe_split_units(troupe_protocol "client/|wire/|json/(view|writer|validate)" "json/" "models/")
troupe_split_units(troupe_config "hosts/|formats/")
troupe_split_units(troupe_transports "io/|stdio/|threads/")
troupe_split_units(troupe_runtime "server/" "supervisor/" "workspace/" "serialize")
troupe_split_units(troupe_chat_protocol "opencode/|acp/")
troupe_split_units(troupe_cluster_actors "dispatcher/|node_worker/")
troupe_split_units(troupe_host "runtime/|async/")
troupe_split_units(troupe_gateway "sessions/" "sign_on/")
troupe_split_units(troupe_chats "backend/|http/")
troupe_split_units(troupe_web "files/|git/|operations/(files|git|search)" "preview/|operations/previews")
troupe_split_units(troupe_commands "commands/")

# No call passes through these layers, so they are optimised less.
foreach(layer IN ITEMS auth chat_actors chat_command chat_engines chat_protocol chats cluster
                       cluster_actors cluster_protocol cluster_transports commands config daemon
                       daemon_client migration oauth oauth_rules web web_command)
  if(TARGET troupe_${layer})
    target_compile_options(troupe_${layer} PRIVATE ${TROUPE_COLD_OPTIONS})
    get_target_property(kind troupe_${layer} TROUPE_HEADERS_KIND)
    troupe_use_precompiled_headers(troupe_${layer} cold_${kind})
  endif()
endforeach()
# The exception among the commands: this file writes the gateway's audit line for every call.
if(TARGET troupe_commands)
  set_source_files_properties("${PROJECT_SOURCE_DIR}/apps/troupe/commands/serving/serve_log_writer.cpp"
    TARGET_DIRECTORY troupe_commands
    PROPERTIES COMPILE_OPTIONS "$<$<CONFIG:Release,RelWithDebInfo>:-O2>" SKIP_PRECOMPILE_HEADERS ON)
endif()
