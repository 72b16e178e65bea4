"""A seeded generator of C functions, each named after what it is known to do."""

import random

PRELUDE = """
extern int sink(int), fill(void *, int);
extern double scale(double);
extern void fail(int) __attribute__((noreturn));
static volatile int cell[8];
"""

# N stands for a fresh number, and NEXT for a function that was defined earlier.
LEAVES = {
    "sum": "return x * N + cell[3];",
    "loop": "int a = N; while (x-- > 0) a = a * 31 + cell[x & 7]; return a;",
    "buffer": "volatile int b[N + 8]; b[x & 7] = N; return b[1];",
}
CALLERS = {
    "plain": "return NEXT(x + N) * N + 1;",
    "spill": "int a = NEXT(x), b = NEXT(a), c = sink(b), d = sink(N);"
    "return sink(x) + a * b + c * d;",
    "guarded": "if (__builtin_expect(x < N, 1)) return N; return NEXT(x) * 3 + N;",
    "late": "".join(f"if (cell[{i}] == N) return N;" for i in range(7)) + "return NEXT(x) + N;",
    "dynamic": "return fill(__builtin_alloca(x + N), x) + 1;",
    "huge": "char b[9000 + N]; fill(b, x); return b[N];",
    "aligned": "_Alignas(64) char b[64]; fill(b, N); return b[7];",
    "fatal": "if (x == N) fail(N); return x + N;",
    "cases": "switch (x) {"
    + "".join(f"case {i}: cell[{i}] = {'NEXT(N)' if i % 3 else 'N'}; break;" for i in range(7))
    + "} return x + 1;",
    "real": "double d = x * 0.N1; return scale(d) * d + 1.N3;",
    "pointer": "return ((int (*)(int))(long)cell[1])(x) + N;",
}
COPIES = 4


def program(seed):
    """Functions named leaf_* make no call, and those named caller_* always can."""
    chance = random.Random(seed)
    kinds = [("leaf", *kind) for kind in LEAVES.items()]
    kinds += [("caller", *kind) for kind in CALLERS.items()]
    kinds *= COPIES
    chance.shuffle(kinds)
    lines, defined, called, pointed = [PRELUDE], ["sink"], [], []
    for number, (role, kind, body) in enumerate(kinds):
        name = f"{role}_{kind}_{number}"
        for mark, fresh in (
            ("NEXT", lambda: chance.choice(defined)),
            ("N", lambda: str(chance.randrange(3, 250))),
        ):
            while mark in body:
                body = body.replace(mark, fresh(), 1)
        lines.append(f"static __attribute__((noinline)) int {name}(int x) {{ {body} }}")
        defined.append(name)
        chance.choice([called, pointed]).append(name)
    lines.append(f"int (*const table[])(int) = {{{', '.join(pointed)}}};")
    calls = "".join(f"x += {name}(x);" for name in called)
    lines.append(f"int caller_entry(int x) {{ {calls} return x; }}")
    return "\n".join(lines) + "\n"
