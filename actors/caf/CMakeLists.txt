troupe_add_layer(troupe_actor_support CAF
  SOURCES
    actor.cpp
    remote_actor_bridge.cpp
    mailboxless_endpoint.cpp
    any_message.cpp
    codec.cpp
    reactor_scheduler.cpp
    remote_messages.cpp
    shared_monitor.cpp
    version_check.cpp
    virtual_time_system.cpp
  PUBLIC troupe_transports
  PRIVATE Boost::headers ${CMAKE_DL_LIBS})

add_subdirectory(network)
