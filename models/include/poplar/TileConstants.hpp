// A stand-in for the Poplar SDK's header: the tile's constants, as far as public sources give them.
// verif defines the __VERIF_ names from the target. Field masks are not shifted.
#pragma once

#define CTXT_WORKERS __VERIF_WORKERS
#define TEXCH_SYNCZONE_LOCAL 2

#define TMEM_REGION0_BASE_ADDR __VERIF_MEMORY_START
#define TMEM_BYTE_MAX_ADDRESS_WIDTH 21
#define TMEM_FULL_ADDRESS_MASK 0x1FFFFF
#define TMEM_ELEMSIZE 0x4000

#define CSR_W_WSR__CTXTID_M1__MASK 7
#define CSR_W_REPEAT_COUNT__VALUE__MASK __VERIF_REPEAT_LIMIT
#define CSR_W_FP_CLR__ZAACC__MASK 1
#define CSR_W_FP_CLR__ZAACC__SHIFT 3
#define CSR_W_FP_CTL__INDEX 0x102

#define CSR_S_FP_ICTL__INDEX 0x20
#define CSR_S_FP_ICTL__OFLO__MASK 1
#define CSR_S_FP_ICTL__OFLO__SHIFT 2
#define CSR_S_FP_ICTL__ESR__MASK 1
#define CSR_S_FP_ICTL__ESR__SHIFT 19
#define CSR_S_FP_ICTL__NANOO__MASK 1
#define CSR_S_FP_ICTL__NANOO__SHIFT 20

// The TAMP_ and TSLIC_ flags are not public, so they stay undefined. Only matrix instructions take them.
