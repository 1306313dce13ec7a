foreach(example IN ITEMS solve device_loop)
  _refrain_program(example_${example} ${example}.cpp)
  refrain_compile(example_${example})
endforeach()

_refrain_program(demo demo.cpp)
refrain_compile(demo BACKEND ${every_backend})
