include(CMakePackageConfigHelpers)

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/troupe")

install(TARGETS troupe_library EXPORT troupe-targets
        INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(TARGETS troupe_caf EXPORT troupe-caf-targets)
install(TARGETS troupe-keeper troupe-network DESTINATION "${TROUPE_KEEPER_DIR}")
install(DIRECTORY "${PROJECT_SOURCE_DIR}/include/troupe" TYPE INCLUDE)
install(FILES "${PROJECT_SOURCE_DIR}/docs/mcp.schema.json"
        DESTINATION "${CMAKE_INSTALL_DATADIR}/troupe")

install(DIRECTORY "${PROJECT_SOURCE_DIR}/docs/" TYPE DOC FILES_MATCHING PATTERN "*.md"
        PATTERN "*.png")
install(DIRECTORY "${PROJECT_SOURCE_DIR}/apps/examples" TYPE DOC)
file(RELATIVE_PATH headers_from_docs "${CMAKE_INSTALL_FULL_DOCDIR}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
configure_file(relink_manual.cmake.in relink_manual.cmake @ONLY)
install(SCRIPT "${CMAKE_CURRENT_BINARY_DIR}/relink_manual.cmake")
# Under the name that Debian looks for.
install(FILES "${PROJECT_SOURCE_DIR}/LICENSE" RENAME copyright TYPE DOC)

install(EXPORT troupe-targets NAMESPACE troupe:: DESTINATION "${package_dir}")
install(EXPORT troupe-caf-targets NAMESPACE troupe:: DESTINATION "${package_dir}")
write_basic_package_version_file(troupe-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES troupe-config.cmake "${CMAKE_CURRENT_BINARY_DIR}/troupe-config-version.cmake"
              "${PROJECT_SOURCE_DIR}/cmake/FindCAF.cmake"
        DESTINATION "${package_dir}")

if(TARGET troupe_cli)
  install(TARGETS troupe_cli)
  install(FILES "${PROJECT_SOURCE_DIR}/docs/troupe.1" DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")
  install(TARGETS troupe-relay DESTINATION "${TROUPE_KEEPER_DIR}")
  install(FILES systemd/troupe.service systemd/troupe.socket
          DESTINATION "${CMAKE_INSTALL_DATADIR}/systemd/user")
  set(completions "${PROJECT_SOURCE_DIR}/apps/troupe/completions")
  install(FILES "${completions}/troupe.bash" RENAME troupe
          DESTINATION "${CMAKE_INSTALL_DATADIR}/bash-completion/completions")
  install(FILES "${completions}/troupe.fish"
          DESTINATION "${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d")
  # Debian's zsh looks here below /usr.
  install(FILES "${completions}/_troupe"
          DESTINATION "${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions")
endif()
