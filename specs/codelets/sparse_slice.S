// SparseDenseMultiSliceElementWise: copy chosen rows of a sparse matrix into a dense one.
//
// The sparse matrix is in buckets. A bucket is a list of sub-groups in 16-bit words, ended by the id 0, with its values
// in an array of their own. A sub-group is a header and some rows. A row is its number, its count of entries, which may
// be zero, and a stored column for each entry. Row i of the dense matrix takes the entries of the row `offsets[i]`.
//
// The supervisor walks the headers, and launches the workers on each sub-group of the wanted y partition. It looks for
// the next while they run. Worker w owns the dense rows w, w + 6, ..., which are whole words, so no two share a word.

#include "poplar/StackSizeDefs.hpp"
#include "poplar/TileConstants.hpp"

// The vertex state, in bytes.
#define STATE_OFFSETS        0
#define STATE_VALUES         4   // points to a pointer for each bucket
#define STATE_BUCKETS        8   // likewise, as a short span: the count is in the top 12 bits
#define STATE_DENSE          12
#define STATE_RECIPROCAL     16  // 1 + 2^16 / z
#define STATE_PARTITION_ROWS 18
#define STATE_Y_PARTITION    20
#define STATE_COLUMNS        22
#define STATE_OFFSET_COUNT   24

// A sub-group's header, in 16-bit words. Its two distances are in such words too, from its start.
#define HEADER_ID            0
#define HEADER_X_PARTITION   1
#define HEADER_Y_PARTITION   2
#define HEADER_ENTRIES       3
#define HEADER_TO_NEXT       4
#define HEADER_LAST_ROW      6   // the number of rows, less one
#define HEADER_TO_ROWS       7

// A job: what the supervisor leaves on its stack for the workers, in words.
#define JOB_STATE            0
#define JOB_HEADER           1
#define JOB_VALUES           2
#define JOB_BYTES            16

// ---- Workers ----

#define state      m0
#define cursor     m1   // in the sub-group
#define values     m2   // of the current row
#define more_rows  m3
#define first_row  m4   // of the x partition
#define row        m5
#define entries    m6
#define index      m7   // of an offset, and so of a dense row
#define dense      m8   // the address of that row
#define entry      m9
#define reciprocal m10
#define temp       m11

#define value      a0
#define word       a1

// A column is stored as its distance in bytes times z, so (stored * reciprocal) >> 16 is that distance,
// and shifting on by 1 for half, or 2 for float, gives the column.

// Copy the current row's entries to the row at $dense, in order, so that the last for a column wins.
.macro SCATTER_float
  zero       $entry
  .align 8
  { rpt      $entries, (2f - 1f) / 8 - 1;        fnop }
1:
  { ldz16    $temp, $cursor, $mzero, $entry;     fnop }
  { ld32     $value, $values, $mzero, $entry;    fnop }
  { mul      $temp, $temp, $reciprocal;          fnop }
  { shr      $temp, $temp, 18;                   fnop }
  { st32     $value, $dense, $mzero, $temp;      fnop }
  { add      $entry, $entry, 1;                  fnop }
2:
.endm

.macro SCATTER_half
  zero       $entry
  brz        $entries, .Lscattered\@
.Lentry\@:
  ldz16      $temp, $cursor, $mzero, $entry
  ldb16      $value, $values, $mzero, $entry
  mul        $temp, $temp, $reciprocal
  shr        $temp, $temp, 17                    // the column
  and        $reciprocal, $temp, 1               // borrowed: which half of its word that is
  shr        $temp, $temp, 1
  ld32       $word, $dense, $mzero, $temp
  brnz       $reciprocal, .Lupper\@
  sort4x16hi $word, $value, $word
  bri        .Lmerged\@
.Lupper\@:
  sort4x16lo $word, $word, $value
.Lmerged\@:
  st32       $word, $dense, $mzero, $temp
  ldz16      $reciprocal, $state, $mzero, STATE_RECIPROCAL / 2
  add        $entry, $entry, 1
  cmpult     $temp, $entry, $entries
  brnz       $temp, .Lentry\@
.Lscattered\@:
.endm

.macro WORKER type, log2_size
  .section .text.slice_worker_\type, FUNCTION_IS_WORKER
  .align 8
  .worker
  DEF_STACK_USAGE 0 .text.slice_worker_\type
slice_worker_\type:
  ld32       $state, $mvertex_base, $mzero, JOB_STATE
  ld32       $cursor, $mvertex_base, $mzero, JOB_HEADER
  ld32       $values, $mvertex_base, $mzero, JOB_VALUES
  ldz16      $reciprocal, $state, $mzero, STATE_RECIPROCAL / 2
  ldz16      $first_row, $state, $mzero, STATE_PARTITION_ROWS / 2
  ldz16      $temp, $cursor, $mzero, HEADER_X_PARTITION
  mul        $first_row, $first_row, $temp
  ldz16      $more_rows, $cursor, $mzero, HEADER_LAST_ROW
  ldz16      $temp, $cursor, $mzero, HEADER_TO_ROWS
  shl        $temp, $temp, 1
  add        $cursor, $cursor, $temp

.Lrow\@:
  ldz16step  $row, $mzero, $cursor+=, 1
  ldz16step  $entries, $mzero, $cursor+=, 1
  add        $row, $row, $first_row
  get        $index, $WSR
  and        $index, $index, CSR_W_WSR__CTXTID_M1__MASK

.Loffset\@:
  ldz16      $temp, $state, $mzero, STATE_OFFSET_COUNT / 2
  cmpult     $temp, $index, $temp
  brz        $temp, .Lnext_row\@
  ld32       $temp, $state, $mzero, STATE_OFFSETS / 4
  ld32       $temp, $temp, $mzero, $index
  cmpeq      $temp, $temp, $row
  brz        $temp, .Lnext_offset\@

  ldz16      $temp, $state, $mzero, STATE_COLUMNS / 2
  mul        $temp, $temp, $index
  shl        $temp, $temp, \log2_size
  ld32       $dense, $state, $mzero, STATE_DENSE / 4
  add        $dense, $dense, $temp
  SCATTER_\type

.Lnext_offset\@:
  add        $index, $index, CTXT_WORKERS
  bri        .Loffset\@

.Lnext_row\@:
  shl        $temp, $entries, 1
  add        $cursor, $cursor, $temp
  shl        $temp, $entries, \log2_size
  add        $values, $values, $temp
  brnzdec    $more_rows, .Lrow\@
  exitz      $mzero
.endm

// ---- The supervisor. It uses only registers that its caller does not expect it to keep. ----

#define bucket_list m1
#define value_list  m3
#define buckets     m4   // buckets not yet started
#define header      m5
#define wanted      m6   // the y partition
#define field       m0   // once the job holds the state's address

.macro SUPERVISOR type, log2_size
  .section .text.slice_\type, "ax"
  .align 4
  .supervisor
  DEF_STACK_USAGE JOB_BYTES .text.slice_\type
  .globl __runCodelet_popsparse__SparseDenseMultiSliceElementWise___\type
  .type __runCodelet_popsparse__SparseDenseMultiSliceElementWise___\type, @function
__runCodelet_popsparse__SparseDenseMultiSliceElementWise___\type:
  sub        $sp, $sp, JOB_BYTES
  st32       $state, $sp, $mzero, JOB_STATE
  ldz16      $wanted, $state, $mzero, STATE_Y_PARTITION / 2
  ld32       $value_list, $state, $mzero, STATE_VALUES / 4
  ld32       $bucket_list, $state, $mzero, STATE_BUCKETS / 4
  shr        $buckets, $bucket_list, 20
  shl        $field, $buckets, 20
  sub        $bucket_list, $bucket_list, $field
  bri        .Lmore_buckets\@

.Lbucket\@:
  ld32step   $header, $mzero, $bucket_list+=, 1
  ld32step   $values, $mzero, $value_list+=, 1

.Lsubgroup\@:
  ldz16      $field, $header, $mzero, HEADER_ID
  brz        $field, .Lmore_buckets\@
  ldz16      $field, $header, $mzero, HEADER_Y_PARTITION
  cmpeq      $field, $field, $wanted
  brz        $field, .Lnext_subgroup\@

  sync       TEXCH_SYNCZONE_LOCAL                // the last job's workers may still be reading it
  st32       $header, $sp, $mzero, JOB_HEADER
  st32       $values, $sp, $mzero, JOB_VALUES
  setzi      $field, slice_worker_\type
  runall     $field, $sp, 0

.Lnext_subgroup\@:
  ldz16      $field, $header, $mzero, HEADER_ENTRIES
  shl        $field, $field, \log2_size
  add        $values, $values, $field
  ldz16      $field, $header, $mzero, HEADER_TO_NEXT
  shl        $field, $field, 1
  add        $header, $header, $field
  bri        .Lsubgroup\@

.Lmore_buckets\@:
  brnzdec    $buckets, .Lbucket\@
  sync       TEXCH_SYNCZONE_LOCAL                // the caller expects the work to be done
  add        $sp, $sp, JOB_BYTES
  br         $lr
.endm

WORKER half, 1
SUPERVISOR half, 1
WORKER float, 2
SUPERVISOR float, 2
