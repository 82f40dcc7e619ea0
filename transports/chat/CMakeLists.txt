troupe_add_layer(troupe_chat_transports
  SOURCES
    checkpoints/checkpoint_store.cpp
    checkpoints/file_index.cpp
    checkpoints/ignore_files.cpp
    checkpoints/journal.cpp
    checkpoints/object_store.cpp
    checkpoints/project_writer.cpp
    checkpoints/scanner.cpp
    checkpoints/store_session.cpp
    preview_runs.cpp
    transcript_removal.cpp
    transcript_rules.cpp
    transcript_turns.cpp
    transcripts.cpp
  PUBLIC troupe_chat_protocol troupe_transports
  PRIVATE ZLIB::ZLIB)
