# Writes the C source that src/server/embedded.h declares.
# cmake -DROOT=folder -DFILES=a;b -DOUTPUT=file.c -P embed_files.cmake

set(arrays "")
set(rows "")
foreach(path ${FILES})
    string(MAKE_C_IDENTIFIER ${path} name)
    file(READ ${ROOT}/${path} digits HEX)
    string(REGEX REPLACE "(..)" "0x\\1," bytes "${digits}")
    string(APPEND arrays "static const unsigned char ${name}[] = { ${bytes} 0 };\n")
    string(APPEND rows "    { \"${path}\", { (const char *)${name}, sizeof ${name} - 1 } },\n")
endforeach()

file(WRITE ${OUTPUT} "#include \"server/embedded.h\"\n\n${arrays}\n"
    "const struct embedded_file embedded_files[] = {\n${rows}    { 0 },\n};\n")
