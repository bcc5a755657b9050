# Writes a source file that holds the text of each of the given files, without its #include lines,
# as sinter::cuda::prelude::<its name>.
function(sinter_embed_prelude output)
  set(source "#include \"backend/cuda/prelude.hpp\"\n")
  foreach(file IN LISTS ARGN)
    file(READ ${file} text)
    string(REGEX REPLACE "#(include|pragma once)[^\n]*\n" "" text "${text}")
    get_filename_component(name ${file} NAME_WE)
    string(APPEND source
           "const std::string_view sinter::cuda::prelude::${name} = R\"text(${text})text\";\n")
  endforeach()
  file(WRITE ${output}.new "${source}")
  file(COPY_FILE ${output}.new ${output} ONLY_IF_DIFFERENT)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
endfunction()
