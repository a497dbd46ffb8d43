"""Stand-ins, and specs of their callers, that several tests share."""

from twin_runs import spec_of

from verif.spec import (
    Field,
    InOut,
    Input,
    Int,
    Output,
    UChar,
    UInt,
    stand_in,
)

STACK = "mov $sp, $mworker_base\n"
PRECONDITION, WRONG = "precondition", "wrong-output"


@stand_in("difference", results=["m0"])
def difference(x=Field(Int), y=Field(Int)):
    return x - y


@stand_in("scale")
def scale(out=Output(Int, size=lambda n: n), a=Input(Int, like="out"), n=Field(UInt), k=Field(Int)):
    out[:] = a * k


@stand_in("copy")
def copy(target=Output(UChar, size=lambda n: n), source=Input(UChar, like="target"), n=Field(UInt)):
    target[:] = source


@stand_in("increment")
def increment(data=InOut(Int, size=lambda n: n), n=Field(UInt)):
    data[:] = data + 1


@stand_in("get", results=["m0"])
def get(cell=Input(Int)):
    return cell


ROUTINES = (difference, scale, copy, increment, get)


@spec_of(stand_ins=ROUTINES)
def subtract(out=Output(Int), x=Field(Int), y=Field(Int)):
    out[0] = x - y


@spec_of(stand_ins=ROUTINES)
def passes_on(out=Output(Int), x=Field(Int)):
    out[0] = x
