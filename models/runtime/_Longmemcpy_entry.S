// A stand-in for the copy routine of the Poplar SDK, whose source is closed.
//
// It copies $m8 bytes from $m0 to $m1, at any alignments, and returns to $lr. It stores only to words that hold some
// of the destination, and leaves nothing of use in the other general registers.

#define source    m0
#define target    m1
#define word      m2
#define byte      m3
#define shift     m4
#define count     m5
#define mask      m6
#define remaining m8

// Merge the next byte into $word, if one remains and $shift is not past `position`.
.macro MERGE_BYTE position
    cmpult    $mask, $shift, \position + 1
    brz       $mask, 1f
    brz       $remaining, 8f
    ldz8step  $byte, $mzero, $source+=, 1
    shl       $byte, $byte, 8 * \position
    setzi     $mask, 0xFF
    shl       $mask, $mask, 8 * \position
    andc      $word, $word, $mask
    or        $word, $word, $byte
    add       $remaining, $remaining, -1
1:
.endm

// Copy bytes to the word at $target, from its byte number $shift on.
.macro PART_OF_WORD
    brz       $remaining, 9f
    ld32      $word, $mzero, $target, 0
    .irp position, 0, 1, 2, 3
    MERGE_BYTE \position
    .endr
8:  st32step  $word, $mzero, $target+=, 1
9:
.endm

    .section .text._Longmemcpy_entry
    .align 4
    .worker
    .globl _Longmemcpy_entry
_Longmemcpy_entry:
    and       $shift, $target, 3
    brz       $shift, .Lwords
    sub       $target, $target, $shift
    PART_OF_WORD
.Lwords:
    shr       $count, $remaining, 2
    brnzdec   $count, .Lword
    bri       .Lrest
.Lword:
    .rept 4
    ldz8step  $byte, $mzero, $source+=, 1
    roll8r    $word, $word, $byte
    .endr
    st32step  $word, $mzero, $target+=, 1
    brnzdec   $count, .Lword
.Lrest:
    and       $remaining, $remaining, 3
    zero      $shift
    PART_OF_WORD

    // Nothing is known of the last words of scratch, so a caller that counts on one of these registers is refuted.
    .irp register, m0, m1, m2, m3, m4, m5, m6, m7, m8, m9, m11, a0, a1, a2, a3, a4, a5, a6, a7
    ld32      $\register, $mzero, $mworker_base, 15
    .endr
    br        $lr
