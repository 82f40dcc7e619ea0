# Where the keeper is installed, and the way there from the installed programs and libraries.

set(TROUPE_KEEPER_FROM_BINDIR ../libexec/troupe)
set(TROUPE_KEEPER_FROM_LIBDIR ../libexec/troupe)

# Only on request, as it adds to a parent project's cache.
if(TROUPE_INSTALL)
  include(GNUInstallDirs)
  set(TROUPE_KEEPER_DIR "${CMAKE_INSTALL_LIBEXECDIR}/troupe")
  foreach(folder IN ITEMS BINDIR LIBDIR)
    file(RELATIVE_PATH TROUPE_KEEPER_FROM_${folder} "${CMAKE_INSTALL_FULL_${folder}}"
         "${CMAKE_INSTALL_FULL_LIBEXECDIR}/troupe")
  endforeach()
endif()
