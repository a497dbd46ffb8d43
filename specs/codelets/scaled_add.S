// ScaledAdd2D and ScaledSubtract2D on 32-bit integers: a += k * b, or a -= k * b, row by row.
//
// There may be no rows, and a row may have any length, zero included. The low 32 bits of a sum or product do not
// depend on signedness, so int and unsigned share their code.

#include "poplar/StackSizeDefs.hpp"

// The vertex state, in words.
#define STATE_A_ROWS 0  // points to a span (pointer, count) for each row of a
#define STATE_ROWS   1
#define STATE_B_ROWS 2  // points to a pointer for each row of b, which is as long as that of a
#define STATE_SCALE  3  // points to k

#define a_rows m0
#define b_rows m1
#define rows   m2  // rows not yet started
#define scale  m3
#define a      m4  // the next element of each
#define b      m5
#define length m6
#define part   m7
#define term   m8
#define total  m9

// Update the next `count` elements. `combine` is add or sub. All the work is in the main pipeline.
.macro UPDATE combine, count
  .align 8
  { rpt      \count, (2f - 1f) / 8 - 1;    fnop }
1:
  { ld32step $term, $mzero, $b+=, 1;       fnop }
  { ld32     $total, $mzero, $a, 0;        fnop }
  { mul      $term, $term, $scale;         fnop }
  { \combine $total, $total, $term;        fnop }
  { st32step $total, $mzero, $a+=, 1;      fnop }
2:
.endm

.macro VERTEX combine, class, variants:vararg
  .section .text.\class, FUNCTION_IS_WORKER
  .align 8
  .worker
  DEF_STACK_USAGE 0 .text.\class
  .irp variant, \variants
    .globl __runCodelet_popops__\class\()___\variant
    .type __runCodelet_popops__\class\()___\variant, @function
    __runCodelet_popops__\class\()___\variant:
  .endr

  ld32      $a_rows, $mvertex_base, $mzero, STATE_A_ROWS
  ld32      $b_rows, $mvertex_base, $mzero, STATE_B_ROWS
  ld32      $rows, $mvertex_base, $mzero, STATE_ROWS
  ld32      $scale, $mvertex_base, $mzero, STATE_SCALE
  ld32      $scale, $scale, $mzero, 0
  bri       .Lmore_rows\@                  // test first: there may be none

.Lrow\@:
  ld32step  $a, $mzero, $a_rows+=, 1
  ld32step  $length, $mzero, $a_rows+=, 1
  ld32step  $b, $mzero, $b_rows+=, 1

  // One rpt makes at most 65,535 passes. Rows of a and b that fill a tile have 79,872 elements, so two share them.
  shr       $part, $length, 1
  sub       $length, $length, $part
  UPDATE    \combine, $part
  UPDATE    \combine, $length

.Lmore_rows\@:
  brnzdec   $rows, .Lrow\@
  exitz     $mzero
.endm

VERTEX add, ScaledAdd2D, int_int_int_false, unsigned_int_unsigned_int_unsigned_int_false
VERTEX sub, ScaledSubtract2D, int_int_false, unsigned_int_unsigned_int_false
