# Shares no code with Troupe, so that a fault in one cannot hide the same fault in the other.
add_executable(faulty-server main.cpp)
target_link_libraries(faulty-server PRIVATE nlohmann_json::nlohmann_json)
target_compile_options(faulty-server PRIVATE -O0)
troupe_expose_folder(faulty-server PRIVATE)
