"""Runs stackready with less than it would like of memory, time, disk or permission."""

import functools
import os
import resource

from support.tool import STACKREADY, stackready

NOBODY = 65534


@functools.cache
def is_sanitized():
    return b"__asan_init" in STACKREADY.read_bytes()


def capped(*arguments, memory=768 << 20, file_size=None, **options):
    """A sanitized build reserves terabytes and is slower, so it gets a cap on time alone."""
    caps = {resource.RLIMIT_CPU: 100 if is_sanitized() else 20, resource.RLIMIT_FSIZE: file_size}
    if not is_sanitized():
        caps[resource.RLIMIT_AS] = memory

    def apply():
        for kind, cap in caps.items():
            if cap is not None:
                resource.setrlimit(kind, (cap, cap))

    return stackready(*arguments, preexec_fn=apply, timeout=600, **options)


def unprivileged(*arguments):
    """Root reads any file, so it runs the program as nobody, through an open descriptor."""
    if os.geteuid() != 0:
        return stackready(*arguments)
    with open(STACKREADY, "rb") as program:
        return stackready(
            *arguments,
            executable=f"/proc/self/fd/{program.fileno()}",
            pass_fds=[program.fileno()],
            user=NOBODY,
            group=NOBODY,
            extra_groups=[],
        )
