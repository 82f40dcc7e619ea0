# Implements <troupe/caf.hpp>. Only the library has it: the command does not wait for it to compile.
troupe_add_layer(troupe_caf_handles CAF
  SOURCES chat.cpp host.cpp
  PRIVATE troupe_chat_actors troupe_chats troupe_host Boost::headers)
