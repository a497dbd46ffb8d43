// A stand-in for the Poplar SDK's header: the vector layouts that the architecture has.
#pragma once

#define VECTOR_AVAIL_SHORT_SPAN 1
#define VECTOR_AVAIL_SCALED_PTR128 1

// SCALED_PTR32, SCALED_PTR64 and DELTAN exist only on IPU1.
