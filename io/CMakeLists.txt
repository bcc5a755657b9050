target_sources(sinter PRIVATE
  decimal.cpp
  deflate.cpp
  elements.cpp
  file.cpp
  format.cpp
  npy.cpp
  npy_elements.cpp
  npy_header.cpp
  npz.cpp
  number_text.cpp
  print.cpp
  source.cpp
  text.cpp
  zip_directory.cpp
  zip_reader.cpp
  zip_writer.cpp
)
