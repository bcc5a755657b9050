add_executable(sinter_demo demo.cpp graphviz.cpp)
target_link_libraries(sinter_demo PRIVATE sinter::sinter)

add_executable(sinter_resnet resnet.cpp resnet18.cpp)
target_link_libraries(sinter_resnet PRIVATE sinter::sinter)

foreach(example heat kmeans option_pricer training)
  add_executable(sinter_${example} ${example}.cpp)
  target_link_libraries(sinter_${example} PRIVATE sinter::sinter)
endforeach()
