// Macros that share n items between the six workers. All are exact for n up to 1,500,000, more than a tile can hold.
//
// The tile cannot divide, so they multiply by a reciprocal. `mul` keeps only the low 32 bits of a product, and with a
// reciprocal precise enough for such n the product has 40. It is therefore made in two parts.
#pragma once

#include "poplar/TileConstants.hpp"

#if CTXT_WORKERS != 6
#error "these macros divide by six"
#endif

// 2^22 / 6, rounded up. It is too large by 1/3, which changes no quotient while the dividend is below 2^21.
#define SIXTH       0xAAAAB
#define SIXTH_SHIFT 22
#define LOW_BITS    12

// quotient = x / (6 * 2^log2_grain). It may be the same register as x.
.macro DIVIDE_BY_SIX x, scratch, quotient, log2_grain=0
  mul   \scratch, \x, SIXTH % (1 << LOW_BITS)
  shr   \scratch, \scratch, LOW_BITS             // these bits of the product can carry into no other
  mul   \quotient, \x, SIXTH >> LOW_BITS
  add   \quotient, \quotient, \scratch
  shr   \quotient, \quotient, SIXTH_SHIFT - LOW_BITS + \log2_grain
.endm

// share = how many of n items a worker gets when they are dealt out in turn: (n + 5 - worker) / 6.
.macro DIVIDE_BY_WORKER_PRE_SHIFTED n, worker, scratch, share
  add   \share, \n, CTXT_WORKERS - 1
  sub   \share, \share, \worker
  DIVIDE_BY_SIX \share, \scratch, \share
.endm

// The same for whole grains of 2^log2_grain items. Items after the last whole grain are not counted.
.macro DIVIDE_BY_WORKER n, worker, scratch, share, log2_grain
  shr   \share, \n, \log2_grain
  DIVIDE_BY_WORKER_PRE_SHIFTED \share, \worker, \scratch, \share
.endm

// The items from `begin` up to `end` are a worker's, when each takes a run of ceil(n / 6) until none are left.
.macro GET_WORKER_RANGE n, worker, begin, end
  DIVIDE_BY_WORKER_PRE_SHIFTED \n, $mzero, \begin, \end  // the first worker's share is the length of a run
  mul   \begin, \end, \worker
  add   \end, \end, \begin
  min   \end, \end, \n
  min   \begin, \begin, \end
.endm

// quotient = n / divisor and remainder = n % divisor, where the divisor is six grains of 2 or of 4 items.
.macro SPLIT_BETWEEN_WORKERS n, quotient, remainder, divisor
  .if \divisor == 12
    DIVIDE_BY_SIX \n, \remainder, \quotient, 1
  .elseif \divisor == 24
    DIVIDE_BY_SIX \n, \remainder, \quotient, 2
  .else
    .error "the divisor must be 12 or 24"
  .endif
  mul   \remainder, \quotient, -\divisor
  add   \remainder, \remainder, \n
.endm
