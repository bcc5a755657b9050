target_sources(sinter PRIVATE
  decimal.cpp
  elements.cpp
  file.cpp
  format.cpp
  npy.cpp
  npy_elements.cpp
  npy_header.cpp
  number_text.cpp
  print.cpp
  source.cpp
  text.cpp
)
