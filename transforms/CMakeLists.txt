file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
target_sources(sinter_objects PRIVATE ${sources})
