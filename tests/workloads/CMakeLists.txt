add_executable(llc-load load.cpp)
target_link_libraries(llc-load PRIVATE Threads::Threads)
