add_executable(sinter_demo demo.cpp graphviz.cpp)
target_link_libraries(sinter_demo PRIVATE sinter::sinter)
