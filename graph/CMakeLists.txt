file(GLOB operations CONFIGURE_DEPENDS ops/*.cpp)
target_sources(sinter_objects PRIVATE
  array.cpp
  assumptions.cpp
  device.cpp
  dtypes.cpp
  float_mode.cpp
  literal.cpp
  node.cpp
  operation.cpp
  recipe.cpp
  shapes.cpp
  ${operations}
)
