add_subdirectory(serving)
