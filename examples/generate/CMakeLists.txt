# It leaves Sinter for its user to link, since the tests take the objects and not the shared library.
add_library(sinter_generator STATIC checkpoint.cpp config.cpp decode.cpp load_model.cpp model.cpp)
target_include_directories(sinter_generator PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(sinter_generator PRIVATE nlohmann_json::nlohmann_json)
