// A small MultiVertex: all six workers run this code at once, and together copy a vector of halves.
//
// No store is narrower than a word, so a worker writes one half by reading its word and storing it back changed. If
// two workers did that to the two halves of one word, one could undo the other's store. So the shares meet only at
// word boundaries of the destination, whatever its alignment, and only its two ends can be ragged.

#include "poplar/StackSizeDefs.hpp"
#include "poplar/TileConstants.hpp"
#include "work_division.h.S"

// The vertex state, in words.
#define STATE_TO   0
#define STATE_SIZE 1
#define STATE_FROM 2

#define LOG2_GRAIN 1  // halves are shared out in pairs, so that no word has two owners

#define to     m0
#define from   m1
#define id     m2
#define size   m3
#define head   m4  // 1 if the destination starts in the middle of a word, else 0
#define share  m5
#define begin  m6  // this worker copies the halves from `begin` up to `end`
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
  ld32       $size, $mvertex_base, $mzero, STATE_SIZE
  ld32       $from, $mvertex_base, $mzero, STATE_FROM
  brz        $size, .Ldone
  and        $head, $to, 2
  shr        $head, $head, 1

  // Each worker takes a run of whole words after the head: a sixth of the halves, rounded down.
  sub        $share, $size, 1
  DIVIDE_BY_SIX $share, $test, $share, LOG2_GRAIN
  shl        $share, $share, LOG2_GRAIN
  mul        $begin, $share, $id
  add        $begin, $begin, $head
  add        $end, $begin, $share

  // The first also takes the head, and the last takes the halves that are left over, 12 at most.
  cmpeq      $test, $id, 0
  movnz      $begin, $test, $mzero
  cmpeq      $test, $id, CTXT_WORKERS - 1
  movnz      $end, $test, $size

  sub        $left, $end, $begin
  brz        $left, .Ldone
  shl        $begin, $begin, 1
  add        $to, $to, $begin
  add        $from, $from, $begin

  and        $test, $to, 2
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
