# Compiles each program to a skeleton header. The programs read no architecture's registers, so the
# build machine's kernel headers serve a cross build too.
find_program(BPF_CLANG NAMES clang-19 clang REQUIRED)
find_program(BPFTOOL bpftool PATHS /usr/sbin REQUIRED)
execute_process(COMMAND cc -print-multiarch OUTPUT_VARIABLE multiarch OUTPUT_STRIP_TRAILING_WHITESPACE)

file(GLOB programs CONFIGURE_DEPENDS *.bpf.c)
file(GLOB headers CONFIGURE_DEPENDS *.h)
foreach(source ${programs})
  get_filename_component(name ${source} NAME_WE)
  add_custom_command(
    OUTPUT ${name}.skel.h
    COMMAND ${BPF_CLANG} --target=bpf -mcpu=v2 -O2 -g -Wall -Werror
            -ffile-prefix-map=${PROJECT_SOURCE_DIR}=. -fdebug-compilation-dir=.
            -idirafter /usr/include/${multiarch} -c ${source} -o ${name}.full.o
    # Linking drops the DWARF and keeps the BTF.
    COMMAND ${BPFTOOL} gen object ${name}.o ${name}.full.o
    COMMAND ${BPFTOOL} gen skeleton ${name}.o name llc_${name} > ${name}.skel.h
    DEPENDS ${source} ${headers})
  list(APPEND skeletons ${name}.skel.h)
endforeach()

add_custom_target(llc_skeletons DEPENDS ${skeletons})
add_library(llc_bpf INTERFACE)
add_dependencies(llc_bpf llc_skeletons)
target_include_directories(llc_bpf SYSTEM INTERFACE ${CMAKE_CURRENT_BINARY_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
