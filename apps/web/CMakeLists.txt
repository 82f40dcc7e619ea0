# Builds the page with Node, and embeds it in the command. See CONTRIBUTING.md for the options.

set(TROUPE_WEB_ASSETS "" CACHE PATH "A folder that `npm run build` has made in apps/web/")
find_program(TROUPE_NODE node HINTS "${PROJECT_SOURCE_DIR}/.cache/node/bin")
option(TROUPE_BUILD_WEB "Build the browser workspace's page" ON)

set(generated "${CMAKE_CURRENT_BINARY_DIR}/assets.cpp")
set(embed "${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake")
set(vite "${CMAKE_CURRENT_SOURCE_DIR}/node_modules/vite/bin/vite.js")
# Installing the packages later is then noticed.
file(GLOB installed CONFIGURE_DEPENDS "${vite}")

set(build_page)
set(sources)
set(assets "${TROUPE_WEB_ASSETS}")
if(assets)
  set(sources "${assets}/index.html")
elseif(TROUPE_BUILD_WEB AND TROUPE_NODE AND installed)
  set(assets "${CMAKE_CURRENT_BINARY_DIR}/dist")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/* public/*)
  list(APPEND sources index.html package-lock.json vite.config.ts)
  set(build_page COMMAND "${TROUPE_NODE}" "${vite}" build --logLevel error --outDir "${assets}")
elseif(TROUPE_BUILD_WEB)
  message(NOTICE "`troupe web` will have no page. To build it, run `npm ci` in apps/web/ with "
                 "Node 22 or later, or use scripts/build.")
endif()

add_custom_command(OUTPUT "${generated}"
  ${build_page}
  COMMAND "${CMAKE_COMMAND}" "-DASSETS=${assets}" "-DOUTPUT=${generated}" -P "${embed}"
  DEPENDS ${sources} "${embed}"
  WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
  COMMENT "Building the page"
  VERBATIM)

troupe_add_layer(troupe_web_assets SOURCES "${generated}" PRIVATE troupe_commands)
# ccache does not know of the files that the assembler includes.
set_target_properties(troupe_web_assets PROPERTIES UNITY_BUILD OFF CXX_COMPILER_LAUNCHER "")
