# Writes NAME.c, which defines the string NAME as the text of FILES, each followed by a newline.
set(bytes "")
foreach(file ${FILES})
  file(READ ${file} hex HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${hex}0a")
  string(APPEND bytes "\"${escaped}\"\n")
endforeach()
file(WRITE ${NAME}.c "const char ${NAME}[] =\n${bytes};\n")
