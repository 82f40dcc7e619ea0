troupe_add_layer(troupe_transports
  SOURCES
    file_watcher.cpp lease.cpp reactor.cpp runtime_thread.cpp secret.cpp stdio_connector.cpp
    descriptor_limit.cpp thread_pool.cpp timer.cpp waiting.cpp
    stdio/find_keeper.cpp stdio/inbox.cpp stdio/kept_process.cpp stdio/link.cpp stdio/outbox.cpp
    stdio/own_table.cpp stdio/spawn.cpp command.cpp
    store/database.cpp store/pin.cpp store/schema.cpp store/store.cpp
  PUBLIC troupe_protocol
  PRIVATE Boost::headers SQLite::SQLite3 Threads::Threads ${CMAKE_DL_LIBS})
set_property(SOURCE stdio/find_keeper.cpp PROPERTY COMPILE_DEFINITIONS
  TROUPE_BUILT_KEEPER="$<TARGET_FILE:troupe-keeper>"
  TROUPE_KEEPER_FROM_BINDIR="${TROUPE_KEEPER_FROM_BINDIR}"
  TROUPE_KEEPER_FROM_LIBDIR="${TROUPE_KEEPER_FROM_LIBDIR}")
# No server starts without it.
add_dependencies(troupe_transports troupe-keeper)

# Lets the keeper include stdio/keeper_contract.hpp without linking this layer.
add_library(troupe_keeper_contract INTERFACE)
troupe_expose_folder(troupe_keeper_contract INTERFACE)

add_subdirectory(http)
add_subdirectory(daemon)
add_subdirectory(remote)
add_subdirectory(listener)
add_subdirectory(oauth)
add_subdirectory(chat)
add_subdirectory(cluster)
