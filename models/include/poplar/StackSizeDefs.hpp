// A stand-in for the Poplar SDK's header. Stack sizes are notes for Poplar's linker, and emit no code.
#pragma once

#define FUNCTION_IS_WORKER "ax"

.macro DEF_STACK_USAGE operands:vararg
.endm

.macro DEF_STACK_SIZE_OWN operands:vararg
.endm
