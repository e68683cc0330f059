// Putting files into a program whatever their folder is called, and whatever programs it starts.
#pragma once

#include "loader/settings/environment.h"

namespace cleat::cli {

// Adds the files to LD_PRELOAD, after the user's tools. The first is Cleat's library. They replace
// any other loader there, and any library of the same name. Throws if it cannot be done.
void preload(Environment& environment, const Strings& files);

// Adds the file to OPENCL_LAYERS, as the layer that is called first. Throws if it cannot be done.
void add_layer(Environment& environment, const std::string& file);

}  // namespace cleat::cli
