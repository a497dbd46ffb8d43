"""A fragment gives its results as mathematical integers, and changes no other register."""

from twin_runs import refuted, twins

from verif.spec import Register, fragment, registry


def macro(body, result, high=1000):
    """A spec of one macro call, and the code that defines the macro."""

    @fragment("BODY", "codelet.S", results=["m1"], scratch=["m2"], bounds={"n": (0, high)})
    def spec(n=Register("m0", "n")):
        return result(n)

    return registry.declared.pop(), f"exitz $mzero\n.macro BODY\n{body}\n.endm"


def test_a_register_that_is_not_scratch_changes_for_one_value():
    body = "add $m1, $m0, 1; cmpeq $m2, $m0, 77; movnz <<$m2 | $m3>>, $m2, $m1"
    assert twins(*macro(body, lambda n: n + 1), "convention").parameters == {"n": 77}


def test_an_aux_register_changes_in_a_loop():
    body = "mov $m2, $m0; zero $m1; REPEAT $m2; {add $m1, $m1, 3; <<fnop | not $a5, $a5>>}"
    assert twins(*macro(body, lambda n: 3 * n), "convention").parameters == {"n": 1}


def test_an_overflow_in_the_code_is_not_matched_by_one_in_the_spec():
    spec, code = macro("mul $m1, $m0, $m0; shr $m1, $m1, 1", lambda n: n * n // 2, high=70000)
    assert refuted(spec, code, "wrong-output").parameters == {"n": 65536}


def test_a_fragment_that_exits():
    twins(*macro("mov $m1, $m0; brnz $m0, 1f; <<nop | exitz $mzero>>; 1:", lambda n: n), "convention")
