add_subdirectory(runtime)
add_subdirectory(auth)
add_subdirectory(chat)
add_subdirectory(cluster)
