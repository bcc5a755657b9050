target_sources(sinter PRIVATE
  decimal.cpp
  file.cpp
  format.cpp
  npy.cpp
  npy_header.cpp
  number_text.cpp
  print.cpp
)
