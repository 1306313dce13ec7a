# A backend in a project of its own, tested by the installed suite.
cmake_minimum_required(VERSION 3.22)
project(new_backend LANGUAGES CXX)

find_package(refrain REQUIRED)
enable_testing()
refrain_conformance_suite(serial_tests SPACES example::Serial HEADERS serial.hpp)
