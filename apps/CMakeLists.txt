add_subdirectory(keeper)
add_subdirectory(troupe)
