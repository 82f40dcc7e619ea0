# One keeper runs for each server, so it stays small: no C++ runtime.
set(CMAKE_CXX_IMPLICIT_LINK_LIBRARIES "")
add_executable(troupe-keeper attributes.cpp container.cpp descendants.cpp process_tree.cpp launch.cpp
               main.cpp child_spec.cpp script_shell.cpp landlock.cpp memory_use.cpp namespaces.cpp
               sandbox.cpp syscall_filter.cpp)
set_target_properties(troupe-keeper PROPERTIES LINKER_LANGUAGE C)
target_compile_options(troupe-keeper PRIVATE -fno-exceptions -fno-rtti -U_GLIBCXX_ASSERTIONS)
troupe_expose_folder(troupe-keeper PRIVATE)
target_link_libraries(troupe-keeper PRIVATE troupe_keeper_contract)
