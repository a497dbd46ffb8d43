// A small MultiVertex: all six workers run this code at once, and together copy a vector of halves.
//
// No store is narrower than a word, so a worker writes one half by reading its word and storing it back changed. If
// two workers did that to the two halves of one word, one could undo the other's store. So the shares meet only at
// word boundaries of the destination, whatever its alignment, and only its two ends can be ragged.
//
// A *position* counts halves from the start of the word in which the destination starts. Even positions start words.

#include "poplar/StackSizeDefs.hpp"
#include "poplar/TileConstants.hpp"
#include "work_division.h.S"

// The vertex state, in words.
#define STATE_TO   0
#define STATE_SIZE 1
#define STATE_FROM 2

#define to     m0
#define from   m1
#define id     m2
#define first  m3  // the position of the first half: 0 or 1
#define limit  m4  // the position after the last
#define share  m5
#define begin  m6  // this worker's positions are from `begin` up to `end`
#define end    m7
#define left   m8
#define test   m9

#define low    a0
#define high   a1
#define word   a2

.section .text.multi_copy, FUNCTION_IS_WORKER
.align 8
.worker
DEF_STACK_USAGE 0 .text.multi_copy
.globl __runCodelet_examples__MultiCopy___half
.type __runCodelet_examples__MultiCopy___half, @function
__runCodelet_examples__MultiCopy___half:
  get        $id, $WSR
  and        $id, $id, CSR_W_WSR__CTXTID_M1__MASK
  ld32       $to, $mvertex_base, $mzero, STATE_TO
  ld32       $limit, $mvertex_base, $mzero, STATE_SIZE
  ld32       $from, $mvertex_base, $mzero, STATE_FROM
  and        $first, $to, 2
  shr        $first, $first, 1
  add        $limit, $limit, $first

  // Each worker takes a sixth of the positions, rounded up to whole words.
  DIVIDE_BY_WORKER_PRE_SHIFTED $limit, $mzero, $test, $share
  add        $share, $share, 1
  andc       $share, $share, 1                   // no word has two owners
  mul        $begin, $share, $id
  add        $end, $begin, $share
  max        $begin, $begin, $first
  min        $end, $end, $limit
  cmpult     $test, $begin, $end
  brz        $test, .Ldone
  sub        $left, $end, $begin

  // Move both pointers past the halves of earlier workers.
  sub        $test, $begin, $first
  shl        $test, $test, 1
  add        $to, $to, $test
  add        $from, $from, $test

  and        $test, $begin, 1
  brz        $test, .Lwords
  sub        $to, $to, 2
  sub        $left, $left, 1
  ldb16step  $high, $mzero, $from+=, 1
  ld32       $word, $mzero, $to, 0
  sort4x16lo $word, $word, $high
  st32step   $word, $mzero, $to+=, 1             // an upper half alone

.Lwords:
  // The source may be aligned differently, so it is read a half at a time.
  shr        $test, $left, 1
  .align 8
  { rpt       $test, (2f - 1f) / 8 - 1;          fnop }
1:
  { ldb16step $low, $mzero, $from+=, 1;          fnop }
  { ldb16step $high, $mzero, $from+=, 1;         fnop }
  { nop;                                         sort4x16lo $word, $low, $high }
  { st32step  $word, $mzero, $to+=, 1;           fnop }
2:

  and        $test, $left, 1
  brz        $test, .Ldone
  ldb16      $low, $mzero, $from, 0
  ld32       $word, $mzero, $to, 0
  sort4x16hi $word, $low, $word
  st32       $word, $mzero, $to, 0               // a lower half alone

.Ldone:
  exitz      $mzero
