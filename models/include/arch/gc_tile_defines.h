// A stand-in for the Poplar SDK's header.
#include <poplar/TileConstants.hpp>
