cmake_minimum_required(VERSION 3.20)
# LLVM's package probes the system with the C compiler.
project(routes LANGUAGES C CXX)

find_package(TL 0.1 REQUIRED CONFIG)

add_executable(routes routes.cpp)
target_compile_features(routes PRIVATE cxx_std_17)
target_link_libraries(routes PRIVATE TL::CAPI)
if(NOT LLVM_ENABLE_RTTI)
  target_compile_options(routes PRIVATE -fno-rtti)
endif()
