// Fill and Fill2d: set every element of a vector, or of each of several, to one value.
//
// The vertex state is the value, then a span (pointer, count): of elements for Fill, and of rows for Fill2d, where
// each row is a span of its own. A row needs only its type's alignment, and may have any length, zero included.
//
// Stores are 32 or 64 bits wide and must be aligned, so a row is written in up to five parts:
//
//     | part of a word | word | 64-bit blocks ... | word | part of a word |
//
// A part of a word is read, changed and written back, which keeps the bytes beside the row.

#include "poplar/StackSizeDefs.hpp"

#define cursor   m0    // the next address to store to
#define left     m1    // what remains of the row: elements at first, then bytes
#define next_row m2    // the span of the row after this one
#define rows     m3    // rows not yet started
#define blocks   m4
#define test     m5
#define skew     m6    // how far into its word a row starts
#define mask     m7    // the bits of a word that belong to the row
#define ones     m8
#define bytes4   m9    // an 8-bit value, four times
#define word     m10

#define value32  a0    // the value, repeated to fill 32 bits
#define value_hi a1
#define value64  a0:1  // and to fill 64
#define halves   a2

// ---- Whole words ----

// Store $blocks 64-bit blocks. One rpt makes at most 65,535 passes, and a tile holds 79,872 blocks, so two share them.
.macro STORE_BLOCKS
  shr       $test, $blocks, 1
  sub       $blocks, $blocks, $test
  .align 8
  { rpt      $test, 0;                         fnop }
  { st64step $value64, $mzero, $cursor+=, 1;   fnop }
  { rpt      $blocks, 0;                       fnop }
  { st64step $value64, $mzero, $cursor+=, 1;   fnop }
.endm

// Store the whole words among the $left bytes at $cursor, which is word-aligned. The low two bits of $left are kept.
.macro STORE_WORDS
  cmpult    $test, $left, 4
  brnz      $test, .Lwords_done\@
  and       $test, $cursor, 4
  brz       $test, .Lblocks\@
  st32step  $value32, $mzero, $cursor+=, 1     // up to a 64-bit boundary
  sub       $left, $left, 4
.Lblocks\@:
  shr       $blocks, $left, 3
  STORE_BLOCKS
  and       $test, $left, 4
  brz       $test, .Lwords_done\@
  st32step  $value32, $mzero, $cursor+=, 1     // a word after the last block
.Lwords_done\@:
.endm

// ---- For each width, SPREAD repeats the value to fill $value64, and ROW fills $left elements from $cursor ----

.macro SPREAD_64
  ld64      $value64, $mvertex_base, $mzero, 0
.endm

.macro ROW_64
  mov       $blocks, $left
  STORE_BLOCKS
.endm

.macro SPREAD_32
  ld32      $value32, $mvertex_base, $mzero, 0
  mov       $value_hi, $value32
.endm

.macro ROW_32
  shl       $left, $left, 2
  STORE_WORDS
.endm

.macro SPREAD_16
  ldb16     $value32, $mvertex_base, $mzero, 0
  mov       $value_hi, $value32
.endm

.macro ROW_16
  brz       $left, .Lrow_done\@                // an empty row owns no part of any word
  shl       $left, $left, 1
  and       $skew, $cursor, 2
  brz       $skew, .Laligned\@

  // The row starts in the upper half of a word.
  sub       $cursor, $cursor, 2
  ld32      $halves, $mzero, $cursor, 0
  { sub     $left, $left, 2;   sort4x16lo $halves, $halves, $value32 }
  st32step  $halves, $mzero, $cursor+=, 1

.Laligned\@:
  STORE_WORDS
  and       $left, $left, 2
  brz       $left, .Lrow_done\@

  // The row ends in the lower half of a word.
  ld32      $halves, $mzero, $cursor, 0
  sort4x16hi $halves, $value32, $halves
  st32      $halves, $mzero, $cursor, 0
.Lrow_done\@:
.endm

.macro SPREAD_8
  ldz8      $bytes4, $mvertex_base, $mzero, 0
  shuf8x8lo $bytes4, $bytes4, $bytes4
  shuf8x8lo $bytes4, $bytes4, $bytes4
  st32      $bytes4, $mworker_base, $mzero, 0  // memory is the only way from an m-register to an a-register
  ld32      $value32, $mworker_base, $mzero, 0
  { sub     $ones, $mzero, 1;  mov $value_hi, $value32 }
.endm

// Store the value to the bytes of the word at $cursor that $mask selects, and move on to the next word.
.macro STORE_MASKED
  ld32      $word, $mzero, $cursor, 0
  andc      $word, $word, $mask
  and       $test, $bytes4, $mask
  or        $word, $word, $test
  st32step  $word, $mzero, $cursor+=, 1
.endm

.macro ROW_8
  brz       $left, .Lrow_done\@                // an empty row owns no part of any word
  and       $skew, $cursor, 3
  brz       $skew, .Laligned\@

  // The row starts inside a word. Count from the start of that word, and mask off the bytes before the row.
  sub       $cursor, $cursor, $skew
  add       $left, $left, $skew
  shl       $skew, $skew, 3
  shl       $mask, $ones, $skew
  cmpult    $test, $left, 4
  brnz      $test, .Llast_word\@               // it ends inside the same word
  STORE_MASKED
  sub       $left, $left, 4

.Laligned\@:
  STORE_WORDS
  and       $left, $left, 3
  brz       $left, .Lrow_done\@
  mov       $mask, $ones

.Llast_word\@:
  // The row ends after 1 to 3 bytes of this word. Mask off the others.
  shl       $test, $left, 3
  shl       $test, $ones, $test
  andc      $mask, $mask, $test
  STORE_MASKED
.Lrow_done\@:
.endm

// ---- The vertices ----

// Start a section with one entry point for each type. Types of one width share their code.
.macro ENTRY_POINTS vertex, bits, types:vararg
  .section .text.\vertex\()_\bits, FUNCTION_IS_WORKER
  .align 8
  .worker
  DEF_STACK_USAGE 0 .text.\vertex\()_\bits
  .irp type, \types
    .globl __runCodelet_popops__\vertex\()___\type
    .type __runCodelet_popops__\vertex\()___\type, @function
    __runCodelet_popops__\vertex\()___\type:
  .endr
.endm

// `span` is where the span lies in the vertex state, in words.
.macro VERTICES bits, span, types:vararg
  ENTRY_POINTS Fill, \bits, \types
  SPREAD_\bits
  ld32      $cursor, $mvertex_base, $mzero, \span
  ld32      $left, $mvertex_base, $mzero, \span + 1
  ROW_\bits
  exitz     $mzero

  ENTRY_POINTS Fill2d, \bits, \types
  SPREAD_\bits
  ld32      $next_row, $mvertex_base, $mzero, \span
  ld32      $rows, $mvertex_base, $mzero, \span + 1
  bri       .Lmore_rows\@                      // test first: there may be none
.Lrow\@:
  ld32step  $cursor, $mzero, $next_row+=, 1
  ld32step  $left, $mzero, $next_row+=, 1
  ROW_\bits
.Lmore_rows\@:
  brnzdec   $rows, .Lrow\@
  exitz     $mzero
.endm

VERTICES 8, 1, bool, char, unsigned_char, signed_char
VERTICES 16, 1, half
VERTICES 32, 1, float, int, unsigned_int
VERTICES 64, 2, long_long, unsigned_long_long
