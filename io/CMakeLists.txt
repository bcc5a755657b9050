target_sources(sinter PRIVATE
  decimal.cpp
  file.cpp
  npy.cpp
  npy_header.cpp
  number_text.cpp
  print.cpp
)
