"""Instructions that assemble but have no meaning here. A proof that reaches one is unknown.

An entry in `verif.models.instructions` takes the place of one here.
"""

from verif.models.isa import Definition


def _syntax(mnemonics: str, *forms: str, writes: int = 1) -> dict[str, Definition]:
    return {mnemonic: Definition(mnemonic, forms, writes=writes) for mnemonic in mnemonics.split()}


UNMODELLED: dict[str, Definition] = {
    # Matrix products
    **_syntax("f16v4hihoamp f16v4hihoslic", "a, a2, a, flags"),
    **_syntax("f16v4sihoamp f16v4sihoslic", "a, a2, a2, flags"),
    **_syntax("f16v4sisoamp f16v4sisoslic f16v4hihov4amp f16v4hihov4slic f16v4istacc", "a2, a2, a2, flags"),
    **_syntax("f32sisoamp f32sisoslic f32sisov2amp f32sisov2slic", "a2, a, a2, flags"),
    **_syntax("f16v4stacc", "a2, flags"),
    **_syntax("f32v2aop", "a2, a2, flags", writes=0),
    **{name: Definition(name, ("z8",), mode="supervisor", writes=0) for name in ("ld64putcs", "ld128putcs")},
    # Random numbers
    **_syntax("urand32 f16v2grand", "a"),
    **_syntax("urand64 f32v2grand", "a2"),
    **_syntax("f16v4rmask f32v2rmask", "a2, a2, a"),
    **_syntax("f32sufromui f16v2sufromui", "a, a"),
    **_syntax("f32v2sufromui f16v4sufromui", "a2, a2"),
    # Floating point
    **_syntax("f16v2class f16v2maxc", "a, a"),
    **_syntax("f32v2class f16v4maxc", "a, a2"),
    # Loads whose strides or lanes are not public
    **_syntax("ld64a32pace ld64b16pace", "a2, a, m2+=, m, z4", writes=2),
    **_syntax("ldb16b16", "a2, m, m++, m>>"),
}
