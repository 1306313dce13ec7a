find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

_refrain_program(refrain_cli backends.cpp info.cpp inputs.cpp main.cpp optimize.cpp solve.cpp)
set_target_properties(refrain_cli PROPERTIES OUTPUT_NAME refrain)
target_link_libraries(refrain_cli PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)
refrain_compile(refrain_cli BACKEND ${every_backend} SOURCES backends.cpp)
