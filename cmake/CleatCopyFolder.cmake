# For cleat_bundle(). Unlike `cmake -E copy_directory`, this keeps links and skips unchanged files.
if(NOT FROM STREQUAL TO)
  file(COPY "${FROM}/" DESTINATION "${TO}")
endif()
